"""The page and the JSON API of `kb serve`."""

from bot.web.app import create_app
from bot.web.server import run

__all__ = ["create_app", "run"]

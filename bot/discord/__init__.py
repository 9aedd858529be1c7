"""The Discord front end."""

from bot.discord.runner import run_discord

__all__ = ["run_discord"]

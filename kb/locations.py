"""Where kb keeps its files."""

import os
from pathlib import Path

import platformdirs

_APP = "traceback-kb"


def _chosen(given: str | Path | None, variable: str) -> Path | None:
    value = given or os.environ.get(variable)
    return Path(value).expanduser() if value else None


def store_path(given: str | Path | None = None) -> Path:
    return _chosen(given, "KB_DB") or platformdirs.user_data_path(_APP) / "kb.db"


def default_cards_folder() -> Path:
    return platformdirs.user_config_path(_APP) / "cards"


def cards_folder(given: str | Path | None = None) -> Path:
    return _chosen(given, "KB_CARDS") or default_cards_folder()


def cache_folder() -> Path:
    return platformdirs.user_cache_path(_APP)

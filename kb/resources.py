"""Access to the files shipped in `data/`."""

import tomllib
from pathlib import Path
from typing import Any

_INSTALLED = Path(__file__).with_name("data")
DATA = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[1] / "data"  # the latter in a checkout


def load_table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))

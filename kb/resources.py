"""Access to the files shipped in `data/`."""

import tomllib
from importlib import import_module
from pathlib import Path
from typing import Any

DATA = Path(import_module("kb.data").__path__[0])


def load_table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))

"""Reading package versions out of a paste."""

import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from kb.resources import load_table

__all__ = ["versions_in"]

_TABLE = load_table("fixes/versions.toml")
_ALIASES: dict[str, str] = _TABLE["aliases"]
_NOT_PACKAGES = frozenset(_TABLE["not_packages"])
_VERSION = r"v?(?P<version>\d{1,9}\.\d[\w.+!]{0,60})"
_NAME = r"(?P<name>[A-Za-z][\w.-]{0,60})"
# Lines of an environment report are short, so longer ones are passed over unread.
_LONGEST_ROW = 200
_ROWS = [re.compile(row.format(name=_NAME, version=_VERSION), re.IGNORECASE) for row in _TABLE["rows"]]
_BANNERS = [
    (banner["package"], re.compile(re.escape(banner["before"]) + _VERSION)) for banner in _TABLE["banners"]
]
_IN_ONE_LINE = re.compile(r"(?i)(?:env(?:ironment)?|versions?|环境|版本)\s*[:：]")
_PAIR = re.compile(rf"(?<![A-Za-z]){_NAME}(?: |==){_VERSION}")
_HAS_VERSION = re.compile(r"[ \t=:v]\d{1,9}\.\d")


def versions_in(text: str) -> dict[str, str]:
    """Normalised name to version. A banner tells what really ran, so it wins over a listing."""
    versions: dict[str, str] = {}
    for written, version in (*_banners(text), *_rows(text)):
        name = canonicalize_name(written)
        if name not in _NOT_PACKAGES and _is_version(version := version.rstrip(".")):
            versions.setdefault(_ALIASES.get(name, name), version)
    return versions


def _banners(text: str) -> Iterator[tuple[str, str]]:
    for package, banner in _BANNERS:
        if found := banner.search(text):
            yield package, found["version"]


def _rows(text: str) -> Iterator[tuple[str, str]]:
    short_lines = (line for line in text.splitlines() if len(line) <= _LONGEST_ROW)
    for line in dict.fromkeys(short_lines):
        row = line.strip(" \t\ufeff>*-|").replace("`", "").replace("**", "")
        if (row[:1].isalpha() or row.startswith(("[pip", "[conda"))) and _HAS_VERSION.search(row):
            found = next(filter(None, (shape.fullmatch(row) for shape in _ROWS)), None)
            if found:
                yield found["name"], found["version"]
            elif heading := _IN_ONE_LINE.match(row):
                yield from _PAIR.findall(row[heading.end() :])


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True

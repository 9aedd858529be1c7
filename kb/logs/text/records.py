"""Taking log text out of JSON records, CSV rows and string literals."""

import csv
import json
import re
from collections.abc import Iterator

from kb.logs.text.escapes import plain

_MAX_DEPTH = 4
_LEVEL_KEYS = ("level", "levelname", "severity", "log.level")
_TEXT_KEYS = {
    "message",
    "msg",
    "log",
    "text",
    "textpayload",
    "event",
    "line",
    "body",
    "error",
    "err",
    "detail",
}
_TRACE_KEY = re.compile("exc|trace|stack")
_CSV_ROW = re.compile(
    r'"?(?:\d{10,19}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-][\d:]{4,5})?)"?([,;])(?!\d{3}\b)'
)
_ESCAPED_TRACEBACK = re.compile(
    r"""\\n(?: |\\t){0,12}(?:\[rank\d+\]: +)?File \\{0,3}["']|call last\):(?:\\r)?\\+n"""
)
_ESCAPE = re.compile(r"""\\([\\nrt"'])""")
_MEANINGS = {"n": "\n", "r": "", "t": "\t"}


def unpack(line: str) -> list[str]:
    """The lines of log that one line of a file stands for."""
    if line.endswith("}") and (texts := _from_json(line)) is not None:
        line = plain("\n".join(texts))
    elif row := _CSV_ROW.match(line):
        line = _from_csv(line, row[1])
    elif 'File ""' in line:
        line = line.replace('""', '"')
    for _ in range(2):  # a repr inside JSON is escaped twice
        if "\\n" in line and _ESCAPED_TRACEBACK.search(line):
            line = _unescaped(line)
    return line.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _unescaped(line: str) -> str:
    text = _ESCAPE.sub(lambda escape: _MEANINGS.get(escape[1], escape[1]), line)
    return text.rstrip("\"',}]) ") if text.endswith(('"', '",', '"}')) else text


def _from_json(line: str) -> list[str] | None:
    start = line.find('{"', 0, 200)
    if start < 0 or (start and "\\n" not in line):
        return None
    try:
        record = json.loads(line[start:], strict=False)
    except (ValueError, RecursionError):
        return None
    level = next((record[key] for key in _LEVEL_KEYS if isinstance(record.get(key), str)), "")
    if "error" in (record.get("object"), record.get("type")) or record.get("error"):
        level = level or "error"  # an API's reply
    texts = [text.rstrip("\r\n") for text in _texts(record)]
    return [f"{level.upper()}: {text}" if level else text for text in texts] or None


def _texts(value: object, key: str = "", depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        if key in _TEXT_KEYS or _TRACE_KEY.search(key):
            yield value
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for name, inner in value.items():
            yield from _texts(inner, name.lower(), depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for inner in value:
            yield from _texts(inner, key, depth + 1)


def _from_csv(line: str, delimiter: str) -> str:
    if '"' not in line:
        return line.partition(delimiter)[2]
    try:
        cells = next(csv.reader([line.replace("\r", "\u2028")], delimiter=delimiter))
    except csv.Error:
        return line
    return max(cells[1:], key=len, default="").replace("\u2028", "\r")

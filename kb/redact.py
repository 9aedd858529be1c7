"""Taking secrets out of text, by the table in `data/secrets.toml`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from kb.resources import load_table

__all__ = ["REDACTED", "redact"]

REDACTED = "<redacted>"

Span = tuple[int, int]

# What follows a secret's name: `=value`, `": "value"`, `=['value']`, or a flag's ` value`.
_ASSIGNED = (
    r"""(?:\\?["'])?(?P<sign> {0,3}(?:=>|[=:](?![=:])) {0,3}| {1,3})(?:\[|secretstr\()?"""
    r"""(?:b?\\?(?P<quote>["'])(?P<quoted>[^\n\r"'\\]{1,4000}+)|(?P<bare>[^\s"'`,;&()\[\]\\?]{1,4000}+)(?P<call>[(\[])?)"""
)
_FLAG = re.compile(r"(?:^|[\s\"'`])--?[a-z][\w-]*$")
_CODE = re.compile(
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|(?i:[a-z_]*(?:key|token|secret|pass|pwd|cred|auth)[a-z_]*)|[~.]?/.*"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z0-9]{12})[\w.+/=~-]{16,}", re.ASCII)
_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{16,}={0,2}|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]+=+")
_KEY_CHARS = 12_000  # more than the longest RSA key takes


def redact(text: str) -> str:
    """The same text, line for line, with each secret replaced. Redacting twice changes nothing."""
    kept, end = [], 0
    for start, stop in sorted([*_shaped(text), *_named(text), *_private_keys(text)]):
        if start >= end:
            kept += [text[end:start], REDACTED]
        end = max(end, stop)
    return "".join([*kept, text[end:]]) if kept else text


@cache
def _table() -> dict[str, Any]:
    return load_table("secrets.toml")


@cache
def _compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """On first use: most texts need few of the patterns, and a search should start fast."""
    return re.compile(pattern, re.ASCII | flags)


def _is_placeholder(value: str) -> bool:
    pattern = _compiled(_table()["placeholder"], re.IGNORECASE | re.VERBOSE)
    return REDACTED in value or bool(pattern.fullmatch(value[:200]))


def _shaped(text: str) -> Iterator[Span]:
    for row in _table()["shape"]:
        if row["cue"] in text:
            for found in _compiled(row["pattern"]).finditer(text):
                group = found.lastgroup or 0
                if not _is_placeholder(found[group]) or _is_long_and_varied(found[group]):
                    yield found.span(group)


def _is_long_and_varied(value: str) -> bool:
    """A real token may hold "xxx" or "your" by chance."""
    return len(set(value)) > 20 and bool(_RANDOM.fullmatch(value[:200]))


def _named(text: str) -> Iterator[Span]:
    lowered = text.encode("ascii", "replace").lower().decode()  # unlike str.lower, keeps every position
    for word, qualifier in _table()["names"].items():
        if word not in lowered:
            continue
        for found in _compiled(f"{word}(?={_ASSIGNED})").finditer(lowered):
            before = lowered[max(found.start() - 40, 0) : found.start()]
            if found["sign"].isspace() and not ("-" in before and _FLAG.search(before + word)):
                continue
            start, end = found.span("quoted" if found["quote"] else "bare")
            surely_named = not qualifier or bool(_compiled(f"(?:{qualifier})$").search(before))
            if (surely_named or word == "token") and _is_secret(text, start, end, found, surely_named):
                yield start, end


def _is_secret(text: str, start: int, end: int, found: re.Match[str], surely_named: bool) -> bool:
    value = text[start : min(end, start + 200)]
    if _is_placeholder(value) and not _is_long_and_varied(value):
        return False
    if not found["quote"] and (found["call"] or value[0] == "-" or _CODE.fullmatch(value)):
        return False
    if not surely_named:  # to a language model a token is a piece of a word
        return bool(_RANDOM.fullmatch(value))
    if found["quote"] or ":" not in found["sign"]:
        return len(value) > 2
    # After a colon a plain word may begin a sentence: "Invalid password: try again".
    return len(value) > 3 and (not value.rstrip(".:").isalpha() or text[end : end + 1] in "\r\n")


def _private_keys(text: str) -> Iterator[Span]:
    searched = 0
    for begins in _KEY_BEGINS.finditer(text):
        start, limit = max(begins.end(), searched), begins.end() + _KEY_CHARS
        ends = text.find("-----", begins.end(), limit)
        searched = ends if ends >= 0 else limit
        for body in _KEY_BODY.finditer(text, start, searched):
            if ends >= 0 or len(body[0]) >= 40:  # a key that is cut off has no end to stop at
                yield body.span()

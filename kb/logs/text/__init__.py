"""From pasted text to clean lines, whatever it went through on its way."""

import re

from kb.logs.text.escapes import plain
from kb.logs.text.excerpt import excerpts
from kb.logs.text.flattened import unflatten
from kb.logs.text.line import Line, Numbered
from kb.logs.text.prefixes import learn_prefixes, split_prefix
from kb.logs.text.records import unpack
from kb.logs.text.wrapping import rejoin

__all__ = ["Line", "clean_lines"]

_MAX_LINES = 40_000  # of one stretch; half are taken from each end
_QUOTE = re.compile(r" {0,3}(?:> ?){1,8}(?<!>>> )")


def clean_lines(text: str) -> list[Line]:
    return [line for first, stretch in excerpts(text) for line in _clean(first, plain(stretch))]


def _clean(first: int, text: str) -> list[Line]:
    rows = list(enumerate(text.split("\n"), first))
    if len(rows) > _MAX_LINES:
        del rows[_MAX_LINES // 2 : -_MAX_LINES // 2]
    raw: list[Numbered] = [(n, part) for n, row in rows for part in unpack(_unquoted(row.rstrip("\r")))]
    raw = rejoin(raw)
    lines = [split_prefix(number, row) for number, row in raw]
    if learnt := learn_prefixes(lines):
        lines = [split_prefix(number, row, learnt) for number, row in raw]
    return [piece for line in lines for piece in unflatten(line, learnt)]


def _unquoted(row: str) -> str:
    quote = _QUOTE.match(row) if ">" in row[:4] and not row.startswith(">>>") else None
    return row[quote.end() :] if quote else row

"""Rejoining lines that a terminal or a mail program broke at a fixed width."""

import re
from collections import Counter
from itertools import groupby, pairwise

from kb.logs.text.line import Numbered
from kb.logs.text.prefixes import starts_record

_WIDTHS = range(40, 400)
_MAX_JOINED_CHARS = 4000
_EDGES = ("|", "│", "+", "  ", "]", "╮", "╯", "=")  # of tables and progress bars, whose lines are all as long
_WHOLE_FRAME = re.compile(r'File "[^"]{1,500}", line \d+,? in\b')
_FRESH_START = re.compile(
    r'\s*(?:File "|Traceback \(|```|error: |[\w.]{1,200}(?:Error|Exception)(?::|$)|[│╭╰]|$)'
)


def rejoin(lines: list[Numbered]) -> list[Numbered]:
    """Each code block has a width of its own."""
    blocks = groupby(lines, key=lambda line: line[1].startswith("```"))
    return [line for _, block in blocks for line in _rejoin_block(list(block))]


def _rejoin_block(lines: list[Numbered]) -> list[Numbered]:
    width = _width(lines)
    if not width and not any(_is_broken_frame(text) for _, text in lines if "File" in text):
        return lines
    joined: list[Numbered] = []
    last = ""
    for number, text in lines:
        glue = _glue(joined[-1][1], last, text, width) if joined else None
        if glue is None:
            joined.append((number, text))
        else:
            joined[-1] = (joined[-1][0], joined[-1][1] + glue + text)
        last = text
    return joined


def _glue(so_far: str, last: str, following: str, width: int) -> str | None:
    at_the_edge = width and width - 1 <= len(last) <= width and not last.endswith("  ")
    if not (at_the_edge or "File" in so_far) or len(so_far) > _MAX_JOINED_CHARS:
        return None
    if so_far.endswith("File") and following.startswith('"'):
        return " "
    if (mended := _frame_glue(so_far, following)) is not None:
        return mended
    if not at_the_edge or _FRESH_START.match(following) or starts_record(following):
        return None
    if following.startswith("    ") and _WHOLE_FRAME.search(so_far):  # its source line
        return None
    return "" if len(last) == width else " "  # copying drops a space that fell at the edge


def _is_broken_frame(text: str) -> bool:
    return not _WHOLE_FRAME.match(text, max(text.rfind('File "'), 0))


def _frame_glue(text: str, following: str) -> str | None:
    start = text.rfind('File "')
    if start < 0 or _WHOLE_FRAME.match(text, start):
        return None
    return next((glue for glue in ("", " ") if _WHOLE_FRAME.match(text[start:] + glue + following)), None)


def _width(lines: list[Numbered]) -> int:
    """Where lines break inside a frame, or where several unlike lines end and none goes further."""
    breaks = Counter(
        len(text)
        for (_, text), (_, following) in pairwise(lines)
        if 'File "' in text and _frame_glue(text, following) == ""
    )
    if breaks:
        width = breaks.most_common(1)[0][0]
    else:
        width = max((len(text) for _, text in lines), default=0)
        endings = {text[-8:] for _, text in lines if len(text) == width and not text.endswith(_EDGES)}
        if len(endings) < 3:
            return 0
    return width if width in _WIDTHS else 0

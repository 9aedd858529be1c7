"""Choosing the parts of a large log that are worth parsing."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cache

from kb.logs.tables import failure_rules
from kb.logs.text.line import Numbered

WHOLE_CHARS = 200_000  # a text up to this size is parsed in full
_BLOCK_CHARS = 4096
_BLOCKS_BEFORE, _BLOCKS_AFTER = 6, 2  # a traceback stands before its error, and a message is short
_BLOCKS_AT_EACH_END = 12  # of each strength; the cause is among the first errors or the last
_CUES_PER_BLOCK = 8
_STRONG = ("Traceback (most", "Error:", "Exception:", "Fatal Python", "terminate called", "panicked at")
_WEAK = ('file "', "error", "exception")
_VARYING = re.compile(r"\d[\da-fx]*")


def excerpts(text: str) -> list[Numbered]:
    """Stretches of the text, each with the number of its first line."""
    if len(text) <= WHOLE_CHARS:
        return [(1, text)]
    found, number, counted = [], 1, 0
    for start, end in _stretches(text, _blocks_with_news(text)):
        number += text.count("\n", counted, start)
        counted = start
        found.append((number, text[start:end]))
    return found


class _Ends:
    def __init__(self) -> None:
        self.first: list[int] = []
        self.last: deque[int] = deque(maxlen=_BLOCKS_AT_EACH_END)

    def add(self, block: int) -> None:
        (self.first if len(self.first) < _BLOCKS_AT_EACH_END else self.last).append(block)


def _blocks_with_news(text: str) -> set[int]:
    """Blocks with a sign of failure that no earlier block had, so that repeats use up no budget."""
    tracebacks, exceptions, failures, mentions = kinds = _Ends(), _Ends(), _Ends(), _Ends()
    seen: set[int] = set()
    for number, start in enumerate(range(0, len(text), _BLOCK_CHARS)):
        block = text[start : start + _BLOCK_CHARS + 64]  # the overlap holds a cue that straddles two
        if _has_news(block, _STRONG, seen):
            (tracebacks if 'File "' in block else exceptions).add(number)
        elif _has_news(lowered := block.lower(), _failure_cues(), seen):
            failures.add(number)
        elif _has_news(lowered, _WEAK, seen):
            mentions.add(number)
    return {0, len(text) // _BLOCK_CHARS, *(block for kind in kinds for block in (*kind.first, *kind.last))}


@cache
def _failure_cues() -> tuple[str, ...]:
    phrases = {phrase for rule in failure_rules() for phrase in rule.says} - set(_WEAK)
    return tuple(p for p in sorted(phrases) if not any(other in p for other in phrases - {p}))


def _has_news(block: str, cues: tuple[str, ...], seen: set[int]) -> bool:
    known = len(seen)
    for cue in cues:
        at = block.find(cue)
        for _ in range(_CUES_PER_BLOCK):
            if at < 0:
                break
            saying = block[at : at + 120].partition("\n")[0]
            seen.add(hash(_VARYING.sub("", saying)[:60]))
            at = block.find(cue, at + len(saying))
    return len(seen) > known


def _stretches(text: str, blocks: set[int]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for block in sorted(blocks):
        wanted = _line_start(text, (block - _BLOCKS_BEFORE) * _BLOCK_CHARS)
        if wanted > end:
            yield start, end
            start = wanted
        end = _line_start(text, (block + 1 + _BLOCKS_AFTER) * _BLOCK_CHARS)
    yield start, end


def _line_start(text: str, position: int) -> int:
    if not 0 < position < len(text):
        return max(0, min(position, len(text)))
    return text.rfind("\n", position - _BLOCK_CHARS, position) + 1 or position

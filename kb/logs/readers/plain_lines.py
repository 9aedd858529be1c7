"""Failures that print no exception, by the table in `data/logs/failures.toml`."""

import re
from collections.abc import Iterator

from kb.logs.sighting import Evidence, Sighting
from kb.logs.tables import FailureRule, failure_rules
from kb.logs.text import Line

_CONTEXT_CHARS = 1000  # on each side of the phrase, in a line longer than that


def read_plain_lines(lines: list[Line], taken: set[int]) -> Iterator[Sighting]:
    free = [line for position, line in enumerate(lines) if line.text and position not in taken]
    lowered = [line.text.lower() for line in free]
    everything = "\n".join(lowered)
    cues = [(phrase, rule) for rule in failure_rules() for phrase in rule.says if phrase in everything]
    for line, text in zip(free, lowered, strict=True):
        for phrase, rule in cues:
            if phrase in text and (error := _failure(rule, line, text.find(phrase))):
                yield error
                break
        else:
            if line.level == "error" and len(line.text) > 10 and " " in line.text:
                yield Sighting(None, line.text, line.number, line.number, Evidence.HINT, level=line.level)


def _failure(rule: FailureRule, line: Line, at: int) -> Sighting | None:
    if line.level in ("info", "warning") and not rule.at_any_level:
        return None
    found = re.search(rule.pattern, line.text[max(at - _CONTEXT_CHARS, 0) : at + _CONTEXT_CHARS])
    if not found:
        return None
    return Sighting(
        None, found.groupdict().get("message") or found[0], line.number, line.number, rule.evidence
    )

"""Where an exception's message ends."""

import re
from functools import cache

from kb.logs.readers.exception_line import Named, opening_exception
from kb.logs.tables import message_table
from kb.logs.text import Line

_MAX_LINES = 20
_LOOKAHEAD = 80  # lines, other writers' included
_SOMETHING_ELSE = re.compile(
    r"""File ["']|Traceback \(|During handling|The above exception|Original Traceback|Exception (?:ignored|raised|in )"""
    r"|```|~~~|</?\w+>|#{1,4} |[-=_+─*]{4}|frame #\d|terminate called|Fatal Python|\[end of output\]|\^+$|Process \S+:$"
    r"|.{0,80}\d%\||\S+:\d+: \w*Warning|[$>] |\(\S+\) \S+[@:]|(?:note|hint|error): |╭"
)


@cache
def _known_continuation() -> re.Pattern[str]:
    return re.compile("|".join(row["pattern"] for row in message_table()["continuation"]))


def full_message(named: Named, lines: list[Line], position: int) -> tuple[str, list[int]]:
    """The message, and the positions of its further lines. In doubt a line is left out."""
    first = lines[position]
    parts, used = [named.message], []
    blanks = 0
    for at in range(position + 1, min(position + _LOOKAHEAD, len(lines))):
        line = lines[at]
        if line.source != first.source:
            continue
        if not line.text:
            blanks += 1
            continue
        if blanks > 1 or len(parts) > _MAX_LINES or not _continues(named, parts, first, line, blanks):
            break
        parts.append(line.text)
        used.append(at)
        blanks = 0
    return "\n".join(parts).strip(), used


def _continues(named: Named, parts: list[str], first: Line, line: Line, blanks: int) -> bool:
    if _SOMETHING_ELSE.match(line.text):
        return False
    if _known_continuation().match(line.text):
        return True
    if line.level not in ("", first.level) or (line.prefix.strip() and _shape(line) != _shape(first)):
        return False
    if opening_exception(line.text, after_frame=False):
        return False
    if parts == [""]:
        return first.text.endswith(":") and not (blanks and named.type == "AssertionError")
    if parts[-1].endswith((":", ",", "(", "[", "{")):
        return True
    if blanks:
        return False
    if "validation error" in parts[0]:  # pydantic: a field's name, then what is wrong with it
        return " " not in line.text or "[type=" in line.text or "(type=" in line.text
    return (
        line.indent > first.indent + 1
        or (line.indent > first.indent and len(parts) > 1)
        or _is_unclosed(parts)
    )


def _is_unclosed(parts: list[str]) -> bool:
    text = "".join(parts)
    return len(parts) > 1 and text.count("<") + text.count("{") > text.count(">") + text.count("}")


def _shape(line: Line) -> str:
    return re.sub(r"[\d\s]+", "", line.prefix)

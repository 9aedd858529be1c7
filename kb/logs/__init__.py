"""Reading a log: its errors and their root cause."""

import re

from kb.logs.model import LoggedError, Outcome, Reading


def read_log(text: str) -> Reading:
    errors = tuple(LoggedError(m[1], m[2]) for m in re.finditer(r"(\w+Error): (.*)", text))
    return Reading(Outcome.FAILED, errors, errors[0]) if errors else Reading(Outcome.PROSE)

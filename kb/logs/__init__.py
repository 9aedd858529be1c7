"""Reading a log: text, then clean lines, then errors, their roles and the root cause."""

from kb.logs.cause import advice_for, choose_cause
from kb.logs.distinct import distinct, without_secrets
from kb.logs.model import Frame, LoggedError, Outcome, Reading, Role
from kb.logs.prose import is_log
from kb.logs.readers import find_errors
from kb.logs.roles import assign_roles
from kb.logs.sighting import Evidence, Sighting
from kb.logs.text import clean_lines

__all__ = ["Frame", "LoggedError", "Outcome", "Reading", "Role", "read_log"]


def read_log(text: str) -> Reading:
    lines = clean_lines(text)
    found = distinct(find_errors(lines))
    assign_roles(found)
    cause = choose_cause(found)
    # Beside a real error, a logger's "Request failed" is only its announcement.
    shown = [error for error in found if error.evidence > Evidence.HINT or not cause or error is cause]
    errors = {error: _logged(without_secrets(error)) for error in shown}
    if cause:
        return Reading(Outcome.FAILED, tuple(errors.values()), errors[cause])
    if advice := advice_for(found):
        return Reading(Outcome.CAUSE_MISSING, tuple(errors.values()), advice=advice)
    return Reading(Outcome.NO_ERROR if is_log(lines) else Outcome.PROSE, tuple(errors.values()))


def _logged(error: Sighting) -> LoggedError:
    return LoggedError(
        error.type, error.message, error.frames, error.first_line, error.line, error.role, error.reason
    )

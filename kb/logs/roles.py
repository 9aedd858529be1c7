"""Telling real failures from wrappers, echoes, clean-up errors and harmless noise."""

from kb.logs.model import Role
from kb.logs.sighting import Evidence, Sighting
from kb.logs.tables import message_table, role_rules

_QUOTED_CHARS = 15  # a shorter message may stand inside another by chance


def assign_roles(errors: list[Sighting]) -> None:
    for error in errors:
        _by_table(error)
    for error in errors:
        if error.follows:
            _by_chain(error.follows, error)
    for position, error in enumerate(errors):
        if error.role is Role.FAILURE:
            _by_repetition(error, errors[:position])


def _by_table(error: Sighting) -> None:
    lowered = error.message.lower()
    if rule := next((rule for rule in role_rules() if rule.fits(error, lowered)), None):
        error.role, error.reason, error.advice = rule.role, rule.reason, rule.advice
        error.last_resort = rule.last_resort
    elif error.level == "warning" or (error.level == "info" and error.evidence < Evidence.STATEMENT):
        error.role, error.reason = Role.HARMLESS, "logged as a warning or a notice, and the program went on"
        error.last_resort = error.evidence is Evidence.CRASH


def _by_chain(earlier: Sighting, later: Sighting) -> None:
    if (
        earlier.role in (Role.CLEANUP, Role.HARMLESS)
        and earlier.reason != _HANDLED
        and later.role is Role.FAILURE
    ):
        if earlier.heading and not earlier.last_resort:
            later.role, later.reason, later.advice = earlier.role, earlier.reason, earlier.advice
    elif earlier.role is Role.FAILURE and later.role is Role.FAILURE:
        if _was_expected(earlier, later):
            earlier.role, earlier.reason = Role.HARMLESS, _HANDLED
        else:
            later.role, later.reason = Role.WRAPPER, f"raised while handling the error on line {earlier.line}"


_HANDLED = "caught by the program, which then raised an error that says more"


def _was_expected(earlier: Sighting, later: Sighting) -> bool:
    if not later.message or _repeats(later, earlier):
        return not earlier.message and bool(later.message)
    if not earlier.message or earlier.type in message_table()["control_flow"]:
        return True
    return not later.raised_from and bool(later.frames) and later.frames[-1].code.startswith("raise ")


def _by_repetition(error: Sighting, before: list[Sighting]) -> None:
    for other in before:
        if other.role is Role.FAILURE and other.evidence >= error.evidence and _repeats(error, other):
            error.role, error.reason = Role.WRAPPER, f"repeats the error on line {other.line}"
            return


def _repeats(error: Sighting, other: Sighting) -> bool:
    headline = other.message.partition("\n")[0][:200]
    return len(headline) >= _QUOTED_CHARS and headline in error.message

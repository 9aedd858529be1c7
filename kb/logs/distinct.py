"""Each error once, in its own words and with the best frames that any copy of it has."""

import re
from dataclasses import replace

from kb.logs.sighting import Evidence, Sighting
from kb.logs.tables import message_table
from kb.redact import redact

MAX_MESSAGE_CHARS = 1000
_MAX_ERRORS = 60  # of each kind of evidence; half are taken from each end
_VARYING = re.compile(r"0x[\da-f]+|\d+|\W+")
_EXIT_STATUS = re.compile(r"-\d+\b|[Ss]ignal \d+")
_SENTENCE_IN_CHINESE = re.compile(r"[，。；]|(?<=[ .])[\u4e00-\u9fff]{4}[^'\"/]{0,200}$")
_RAY_REPEATS = re.compile(r" ?\[repeated \d+x across cluster\].*")


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    kept: dict[tuple[str | None, str], Sighting] = {}
    merged: dict[Sighting, Sighting] = {}
    for error in sightings:
        error.message = _own_words(error.message)
        first = merged[error] = kept.setdefault(_identity(error), error)
        if _quality(error) > _quality(first):
            _improve(first, error)
    for error in kept.values():
        earlier = merged.get(error.follows) if error.follows else None
        error.follows = earlier if earlier is not error else None
    errors = _bounded(list(kept.values()))
    for error in errors:
        error.message = redact(error.message)[:MAX_MESSAGE_CHARS]
    return [error for error in errors if not _is_quoted_from(error, errors)]


def without_secrets(error: Sighting) -> Sighting:
    code = "\n".join(f"{frame.file}\n{frame.function}\n{frame.code}" for frame in error.frames)
    if redact(code) != code:
        error.frames = tuple(
            replace(frame, file=redact(frame.file), function=redact(frame.function), code=redact(frame.code))
            for frame in error.frames
        )
    return error


def _own_words(message: str) -> str:
    message = _RAY_REPEATS.sub("", message[: 4 * MAX_MESSAGE_CHARS])
    for row in message_table()["relay"]:
        if row["says"] in message and (relay := re.match(row["pattern"], message, re.DOTALL)):
            message = relay["message"]
    if message[:12].isascii() and (prose := _SENTENCE_IN_CHINESE.search(message)):
        message = message[: prose.start()]
    message = message.partition("```")[0].removesuffix("</details>").strip().removesuffix("**")
    return message.removesuffix("`") if message.count("`") % 2 else message


def _identity(error: Sighting) -> tuple[str | None, str]:
    headline = error.message[:300].partition("\n")[0]
    words = _VARYING.sub("", headline) + "".join(_EXIT_STATUS.findall(headline))
    if not headline and error.frames:  # only its place tells one bare assertion from another
        words = error.frames[-1].function
    return error.type, words


def _quality(error: Sighting) -> tuple[bool, int, bool]:
    """Of two tracebacks the first is from where the error arose; a later one was raised again by a parent."""
    return error.level != "warning", error.evidence, len(error.frames) > 1


def _improve(error: Sighting, copy: Sighting) -> None:
    error.message, error.frames, error.evidence = copy.message, copy.frames, copy.evidence
    error.first_line, error.line, error.level = copy.first_line, copy.line, copy.level
    error.heading, error.follows, error.raised_from = copy.heading, copy.follows, copy.raised_from


def _bounded(errors: list[Sighting]) -> list[Sighting]:
    dropped: set[Sighting] = set()
    for evidence in Evidence:
        alike = [error for error in errors if error.evidence is evidence]
        dropped.update(alike[_MAX_ERRORS // 2 : -_MAX_ERRORS // 2])
    return [error for error in errors if error not in dropped]


def _is_quoted_from(error: Sighting, errors: list[Sighting]) -> bool:
    """A title, a summary or a logger's line that repeats an error printed in full elsewhere."""
    if error.evidence is Evidence.CRASH or error.frames:
        return False
    words = error.message[:60].rstrip(". ")
    return any(
        other.evidence > error.evidence
        and error.type in (None, other.type)
        and (
            (len(words) > 8 and words in other.message)
            or (len(other.message) > 8 and other.message[:60] in error.message)
        )
        for other in errors
    )

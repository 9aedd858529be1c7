"""Candidates by signature, words and vector, in one ranking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kb.encoders import Vectors
from kb.logs.model import LoggedError
from kb.match.signature import signature_of
from kb.paste import Paste
from kb.store import Scope
from kb.store.shelf import ErrorRow, Shelf, ThreadRow

KNOWN_FROM = 0.8


@dataclass(frozen=True, slots=True)
class ErrorHit:
    shelf: Shelf
    thread: ThreadRow
    error: ErrorRow
    confidence: float
    reasons: tuple[str, ...] = ()


def find_by_error(
    shelves: Sequence[Shelf],
    cause: LoggedError,
    paste: Paste,
    embed: Callable[[str], Vectors | None],
    scope: Scope,
) -> list[ErrorHit]:
    signature = signature_of(cause)
    asked = set(signature.columns[0])
    hits = []
    for shelf in shelves:
        rows = shelf.error_rows(found for found, _ in shelf.store.error_words.search(asked, 20, scope))
        threads = shelf.thread_rows(row.thread_id for row in rows)
        for row in rows:
            held = set(row.signature.columns[0])
            if (share := len(asked & held) / len(asked | held)) > 0.4:
                hits.append(ErrorHit(shelf, threads[row.thread_id], row, 0.95 * share))
    return sorted(hits, key=lambda hit: -hit.confidence)

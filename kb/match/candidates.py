"""The errors and threads worth comparing with a query."""

from dataclasses import dataclass, field

from kb.encoders import Vectors
from kb.match.query import Query
from kb.store import Scope
from kb.store.shelf import ErrorRow, Shelf, ThreadRow

_BY_KEY, _BY_MESSAGE, _BY_FRAMES, _BY_OTHER_ERROR = 10, 12, 5, 3
_BY_WORDS, _BY_VECTOR, _BY_THREAD_WORDS = 16, 6, 6


@dataclass(slots=True)
class Candidate:
    shelf: Shelf
    thread: ThreadRow
    error: ErrorRow | None  # None for a thread that only speaks of the error
    cosine: float | None = None
    has_sign: bool | None = None  # None unless it is a card that asks for one
    evidence: dict[str, float] = field(default_factory=dict)


def gather(shelf: Shelf, query: Query, vector: Vectors | None, scope: Scope) -> list[Candidate]:
    errors = shelf.error_rows(_error_ids(shelf, query, vector, scope))
    with_error = {error.thread_id for error in errors}
    speaking = shelf.store.thread_words.search(
        query.stems, _BY_THREAD_WORDS, scope, weights=(3, 1, 0.3), budget=600
    )
    threads = shelf.thread_rows(with_error.union(thread_id for thread_id, _ in speaking))
    cosines = {} if vector is None else shelf.cosines(vector, (error.vector_key for error in errors))
    return [
        *(Candidate(shelf, threads[e.thread_id], e, cosines.get(e.vector_key)) for e in errors),
        *(Candidate(shelf, thread, None) for thread in threads.values() if thread.id not in with_error),
    ]


def _error_ids(shelf: Shelf, query: Query, vector: Vectors | None, scope: Scope) -> set[int]:
    cause = query.cause
    ids = {
        *shelf.errors_with("key", cause.key, _BY_KEY, scope),
        *shelf.errors_with("message_key", cause.message_key, _BY_MESSAGE, scope),
    }
    if cause.frames:
        ids.update(shelf.errors_with("frames_key", cause.frames_key, _BY_FRAMES, scope))
    for other in query.others:
        ids.update(shelf.errors_with("message_key", other.message_key, _BY_OTHER_ERROR, scope))
    message, frames = cause.columns
    found = shelf.store.error_words.search([*message, *frames[:3]], _BY_WORDS, scope, budget=1500)
    ids.update(error_id for error_id, _ in found)
    if vector is not None:
        ids.update(shelf.errors_near(vector, _BY_VECTOR, scope))
    return ids

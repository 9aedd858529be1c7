"""Candidate threads for a question or a report, each with the signals that speak for it."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kb.encoders import Vectors
from kb.prose.query import Query
from kb.prose.wording import Wording
from kb.store.codec import unpack_vectors
from kb.store.scope import Scope
from kb.store.shelf import Shelf, ThreadRow
from kb.store.store import IN_LIST

_VOUCHERS = 40


@dataclass(frozen=True, slots=True)
class Candidate:
    shelf: Shelf
    thread: ThreadRow
    signals: dict[str, float]

    @property
    def likeness(self) -> float:
        """A rough order, for the steps before the fitted one."""
        return self.signals.get("meaning", 0) + 2 * self.signals["words"]


def gather(shelf: Shelf, query: Query, scope: Scope, centre: Vectors | None = None) -> list[Candidate]:
    wording = Wording(query.prose, shelf.store)

    def examine(ids: set[int]) -> list[Candidate]:
        rows, shares = shelf.thread_rows(ids), wording.compare(ids)
        found = [Candidate(shelf, rows[thread_id], shares[thread_id]) for thread_id in sorted(rows)]
        _add_cosines(shelf, found, query, centre)
        return found

    ids = wording.look_up(query.depth, scope, query.word_budget)
    for vector in query.vectors.values():
        ids |= {thread_id for thread_id, _ in shelf.threads_near(vector, query.depth, scope)}
    candidates = examine(ids)
    vouched = _vouched_for(shelf, candidates, scope)
    candidates += examine(vouched.keys() - ids)
    cited = _times_cited(shelf, candidates, scope)
    for candidate in candidates:
        candidate.signals["vouched"] = math.log1p(vouched.get(candidate.thread.id, 0))
        candidate.signals["cited"] = math.log1p(cited.get(candidate.thread.url, 0))
    return candidates


def _add_cosines(shelf: Shelf, candidates: list[Candidate], query: Query, centre: Vectors | None) -> None:
    stored = shelf.store.vectors(c.thread.vector_key for c in candidates) if query.vectors else {}
    if not stored:
        return
    theirs = unpack_vectors(list(stored.values()))
    for name, vector in query.vectors.items():
        cosines = dict(
            zip(stored, (_centred(theirs, centre) @ _centred(vector, centre)).tolist(), strict=True)
        )
        for candidate in candidates:
            candidate.signals[name] = cosines.get(candidate.thread.vector_key, 0.0)


def _centred(vectors: Vectors, centre: Vectors | None) -> Vectors:
    if centre is None:
        return vectors
    moved = vectors - centre
    unit: Vectors = moved / np.linalg.norm(moved, axis=-1, keepdims=True).clip(min=1e-6)
    return unit


def _vouched_for(shelf: Shelf, candidates: list[Candidate], scope: Scope) -> dict[int, float]:
    """A thread that reads like the query passes credit to those that it was referred to."""
    nearest = sorted(candidates, key=lambda c: -c.likeness)
    credit = {candidate.thread.id: 10 / (3 + rank) for rank, candidate in enumerate(nearest[:_VOUCHERS])}
    condition, values = scope.condition()
    sql = (
        "SELECT thread_id, threads.id FROM refers_to CROSS JOIN threads ON threads.url = refers_to.url "
        f"WHERE thread_id {IN_LIST} AND {condition}"
    )
    vouched: dict[int, float] = defaultdict(float)
    for voucher, original in shelf.store.rows(sql, json.dumps(list(credit)), *values):
        vouched[original] += credit[voucher]
    return vouched


def _times_cited(shelf: Shelf, candidates: list[Candidate], scope: Scope) -> dict[str, int]:
    condition, values = scope.condition()
    sql = (
        "SELECT value, count(*) FROM json_each(?) CROSS JOIN refers_to ON refers_to.url = value "
        f"CROSS JOIN threads ON threads.id = thread_id WHERE {condition} GROUP BY value"
    )
    return dict(shelf.store.rows(sql, json.dumps([c.thread.url for c in candidates]), *values))

"""Ranking threads against a question or a report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kb.encoders import Vectors
from kb.store.scope import Scope
from kb.store.shelf import Shelf, ThreadRow
from kb.words import is_mostly_chinese, words

Embed = Callable[[str], Vectors | None]  # None when there is no model


@dataclass(frozen=True, slots=True)
class ProseHit:
    shelf: Shelf
    thread: ThreadRow
    confidence: float
    reasons: tuple[str, ...] = ()


def find_by_prose(shelves: Sequence[Shelf], text: str, embed: Embed, scope: Scope, limit: int) -> list[ProseHit]:
    """Best first, and only threads that are related enough to show."""
    vector = None if is_mostly_chinese(text) else embed(text[:600])
    hits = []
    for shelf in shelves:
        scores: dict[int, float] = defaultdict(float)
        rankings = [shelf.store.thread_words.search(words(text[:4000]), 30, scope, weights=(3, 1, 0.5))]
        if vector is not None:
            rankings.append([pair for pair in shelf.threads_near(vector, 30, scope) if pair[1] > 0.4])
        for ranking in rankings:
            for rank, (thread_id, _) in enumerate(ranking):
                scores[thread_id] += 2 / (10 + rank)
        hits += [ProseHit(shelf, row, scores[row.id]) for row in shelf.thread_rows(scores).values()]
    return sorted(hits, key=lambda hit: -hit.confidence)[:limit]

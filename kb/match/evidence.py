"""The signals that a candidate is scored on, each from 0 to about 1."""

from collections.abc import Sequence

from kb.match.candidates import Candidate
from kb.match.likeness import (
    Rarity,
    compare_values,
    frame_agreement,
    overlap,
    path_likeness,
    terms_in,
    weight_of,
)
from kb.match.query import Query
from kb.match.rarity import rarities, stem_rarities
from kb.match.signature import Signature
from kb.prose.terms import terms
from kb.store import Store

_TELLING = 4.0  # the weight of about four rare words: a message with as much identifies itself


def weigh_errors(query: Query, candidates: Sequence[Candidate], store: Store) -> None:
    signatures = {query.cause, *query.others, *(c.error.signature for c in candidates if c.error)}
    used = set().union(*((*terms_in(s).message, *terms_in(s).code, *s.frames) for s in signatures))
    rarity = rarities(used, store)
    for candidate in candidates:
        if not (error := candidate.error):
            candidate.evidence["no_error"] = 1.0
            continue
        evidence = _of_message(query.cause, error.signature, rarity)
        evidence |= _of_frames(query.cause, error.signature, rarity)
        # With no vector, the words stand in for it, so one set of weights serves with or without a model.
        evidence["meaning"] = 0.35 + 0.62 * evidence["headline"] if candidate.cosine is None else candidate.cosine
        evidence["side_error"] = float(not error.is_cause or error.post > 0 and candidate.shelf.holds_threads)
        theirs = terms_in(error.signature).headline
        others = (overlap(terms_in(other).headline, theirs, rarity)[0] for other in query.others)
        evidence["other_error"] = max(0.0, max(others, default=0.0) - evidence["headline"])
        if query.cause.catch_all or error.signature.catch_all:
            evidence["catch_all"] = evidence["headline"] * (1 - evidence.get("path", 0.0))
            evidence["catch_all_site"] = evidence["headline"] * evidence.get("site", 0.0)
            evidence["catch_all_other"] = evidence.get("other_path", 0.0)
        else:
            evidence["specific"] = evidence["headline"]**2
        candidate.evidence |= evidence


def _of_message(ours: Signature, theirs: Signature, rarity: Rarity) -> dict[str, float]:
    mine, other = terms_in(ours), terms_in(theirs)
    headline, within = overlap(mine.headline, other.headline, rarity)
    evidence = {
        "headline": headline,
        "same_headline": headline**4,
        "within": within,
        "phrasing": len(mine.pairs & other.pairs) / max(1, min(len(mine.pairs), len(other.pairs))),
        "negated": headline * (("not" in mine.headline) != ("not" in other.headline)),
        "message": overlap(mine.message, other.message, rarity)[0],
        "telling": min(1.0, weight_of(mine.headline & other.headline, rarity) / _TELLING),
        "other_type": float(bool(ours.type and theirs.type and ours.type != theirs.type)),
        "code": overlap(mine.code, other.code, rarity)[0],
    }
    if values := compare_values(ours.values, theirs.values):
        evidence["same_value"], evidence["other_value"] = values[2], 1 - values[2]
    return evidence


def _of_frames(ours: Signature, theirs: Signature, rarity: Rarity) -> dict[str, float]:
    if not ours.frames or not theirs.frames:
        return {}
    path = path_likeness(ours.frames, theirs.frames, rarity)
    return {"path": path, "other_path": 1 - path, "site": frame_agreement(ours.frames[0], theirs.frames[0])}


def weigh_threads(query: Query, candidates: Sequence[Candidate], store: Store) -> None:
    """What the thread says around its error: a title names the model or the feature that was in use."""
    columns = {
        shelf: shelf.store.thread_words.columns(c.thread.id for c in candidates if c.shelf is shelf)
        for shelf in {candidate.shelf for candidate in candidates}
    }
    titles = [frozenset(columns[c.shelf][c.thread.id][0].split()) for c in candidates]
    rarity = stem_rarities(query.context.union(*titles), store)
    around = query.context - query.stems
    around_weight = sum(rarity[s]**2 for s in around) + 1
    asked = weight_of(query.stems, rarity) + 0.5
    for candidate, title in zip(candidates, titles, strict=True):
        text = title.union(columns[candidate.shelf][candidate.thread.id][1].split())
        quoted = weight_of(text & query.stems, rarity) / asked
        project = terms(candidate.thread.repo.rpartition("/")[2])
        candidate.evidence |= {
            "title_in_paste": weight_of(title & query.context, rarity) / (weight_of(title, rarity) + 1),
            "error_in_title": weight_of(title & query.stems, rarity) / asked,
            "context": 3 * sum(rarity[s]**2 for s in text & around) / (around_weight * (0.4 * len(text) + 10))**0.5,
            "project": float(query.context.issuperset(project)),
            "quoted_any": quoted,
            "title_meaning": candidate.title_cosine or 0,
            "bare_title_meaning": 0 if candidate.error else candidate.title_cosine or 0,
            "quoted": 0.0 if candidate.error else quoted**2,
        }

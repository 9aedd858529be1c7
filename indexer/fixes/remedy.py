"""The words of a turn that say what to do."""

import re
from dataclasses import dataclass

from indexer.fixes.conversation import Turn
from indexer.fixes.passages import COMMAND, Kind, Passage

_SPECIFIC = re.compile(r"`[^`]+`|--[a-z]|\d\.\d|\w=|[A-Za-z]_[A-Za-z]|#\d|/pull/|/commit/")
_WORTH = {
    "solved": 3.0, "shipped": 3.0, "workaround": 2.0, "advice": 2.0, "action": 1.0, "works": 0.7, "confirms": 0.5,
    "cause": 0.7, "update": 1.0, "failed": -2.0, "asks": -2.5, "plans": -1.5, "same": -0.5, "hedge": -0.3,
    "question": -0.5, "new_error": -1.5, "wish": -0.5,
}  # fmt: skip
_OFFERS = {"solved", "shipped", "workaround", "advice"}
# A report is full of steps and commands, so there only a claim of success marks a remedy.
_CLAIMS = {"solved", "workaround", "works", "confirms"}
_POINTS_AT_CODE = re.compile(
    r"[:：]\W*$|\b(?:following|below|this|like|with)\W*$|如下|下面|以下", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Remedy:
    passages: tuple[Passage, ...]  # adjacent, in order
    cues: frozenset[str]
    worth: float
    following: Passage | None  # where a side effect may be told

    @property
    def sentence(self) -> str:
        return " ".join(passage.text for passage in self.passages if passage.kind is Kind.SENTENCE)

    @property
    def code(self) -> str:
        return "\n".join(passage.text for passage in self.passages if passage.kind is not Kind.SENTENCE)

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def is_specific(self) -> bool:
        return bool(self.code or _SPECIFIC.search(self.sentence))

    @property
    def is_concrete(self) -> bool:
        return bool(self.code or self.cues & {"action", "shipped"} or (self.is_specific and self.cues))


def remedy_in(turn: Turn) -> Remedy | None:
    """None where the turn names nothing to do, as in "solved, thanks"."""
    own = [passage for passage in turn.passages if passage.kind is not Kind.QUOTATION]
    anchors = [
        position
        for position, passage in enumerate(own)
        if passage.kind is not Kind.LOG and (turn.number or passage.cues & _CLAIMS)
    ]
    remedies = filter(None, (_around(own, position) for position in anchors))
    best = max(remedies, key=lambda remedy: remedy.worth, default=None)
    if best is None and turn.post.is_answer and own:
        return Remedy(tuple(own[:2]), turn.cues, 0.0, None)
    return best


def _around(passages: list[Passage], position: int) -> Remedy | None:
    anchor = passages[position]
    start, end = _extent(passages, position)
    chosen = tuple(passages[start:end])
    if not any(_says_what(passage) for passage in chosen):
        return None
    cues = frozenset[str]().union(*(passage.cues for passage in chosen))
    worth = sum(
        _WORTH.get(cue, 0) for cue in sorted(anchor.cues | (cues & {"failed", "asks", "plans", "action"}))
    )
    worth += 1.5 * any(passage.kind is Kind.CODE or _SPECIFIC.search(passage.text) for passage in chosen)
    worth += 1.0 * any(COMMAND.match(passage.text) for passage in chosen)
    worth -= 0.5 * (not _says_what(anchor))
    return Remedy(chosen, cues, worth, passages[end] if end < len(passages) else None)


def _extent(passages: list[Passage], position: int) -> tuple[int, int]:
    """A sentence with the code that it introduces; "this worked" with whatever "this" is."""
    anchor = passages[position]
    before = passages[position - 1] if position else None
    after = passages[position + 1] if position + 1 < len(passages) else None
    if anchor.kind is Kind.CODE:
        return position, position + 1
    introduces = _POINTS_AT_CODE.search(anchor.text) or anchor.text[-1] not in ".!?。！？"
    if after and after.kind is Kind.CODE and (introduces or not _SPECIFIC.search(anchor.text)):
        return position, position + 2
    if _says_what(anchor) and not anchor.text.endswith((":", "：")):
        return position, position + 1
    if anchor.cues & (_OFFERS | _CLAIMS):
        if before and _says_what(before) and not introduces and "confirms" in anchor.cues:
            return position - 1, position + 1
        if after and _says_what(after):
            has_code = position + 2 < len(passages) and passages[position + 2].kind is Kind.CODE
            return position, position + 2 + has_code
        if before and _says_what(before):
            return position - 1, position + 1
    return position, position + 1


def _says_what(passage: Passage) -> bool:
    if passage.kind is not Kind.SENTENCE:
        return passage.kind is Kind.CODE
    is_telling = passage.cues & {"action", "shipped", "cause"} or _SPECIFIC.search(passage.text)
    return bool(is_telling or ("advice" in passage.cues and len(passage.text.encode()) > 30))

"""The words of a turn that say what to do."""

import re
from dataclasses import dataclass

from indexer.fixes.conversation import Turn
from indexer.fixes.extent import extent, is_specific, says_what, widened
from indexer.fixes.passages import COMMAND, Kind, Passage

# What each cue adds to a sentence's claim to be the deciding one of its post.
_WORTH = {
    "solved": 3.0, "shipped": 3.0, "workaround": 2.0, "advice": 2.0, "action": 1.0, "update": 1.0,
    "works": 0.7, "cause": 0.7, "confirms": 0.5, "hedge": -0.3, "same": -0.5, "question": -0.5, "wish": -0.5,
    "plans": -1.5, "new_error": -1.5, "failed": -2.0, "asks": -2.5,
}  # fmt: skip
_SPREADING_CUES = {"failed", "asks", "plans", "action"}
# A report is full of steps and commands, so there only a claim of success marks a remedy.
_CLAIMS = {"solved", "workaround", "works", "confirms"}
_ABOUT_THE_PROJECT = re.compile(
    r"(?i)\b(?:possible|potential|proposed|suggested) (?:fix|solution)|\bshould (?:be|use)\b"
)

# "Are you on `main`?" asks for a fact. "Have you tried X?" is advice, and has that cue.
_ASKS_FOR_A_FACT = re.compile(
    r"(?i)(?:@\S+ |\w+, |and |but |so )?"
    r"(?:are|is|was|were|do|does|did|has|what|which|why|where|when|how|(?:should|must|can) i)\b.*\?$"
)


@dataclass(frozen=True, slots=True)
class Remedy:
    passages: tuple[Passage, ...]  # adjacent, in order
    cues: frozenset[str]
    worth: float
    in_context: tuple[Passage, ...]  # the same, with the neighbours that a reader needs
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
        return any(map(is_specific, self.passages))


def remedy_in(turn: Turn) -> Remedy | None:
    """None where the turn names nothing to do, as in "solved, thanks"."""
    own = [passage for passage in turn.passages if passage.kind is not Kind.QUOTATION]
    anchors = [position for position, passage in enumerate(own) if _may_decide(passage, turn)]
    remedies = filter(None, (_around(own, position) for position in anchors))
    best = max(remedies, key=lambda remedy: remedy.worth, default=None)
    if best is None and turn.post.is_answer and own:
        return Remedy(tuple(own[:2]), turn.cues, 0.0, tuple(own[:2]), None)
    return best


def _may_decide(passage: Passage, turn: Turn) -> bool:
    if turn.number:
        only_asks = "advice" not in passage.cues and _ASKS_FOR_A_FACT.match(passage.text)
        return passage.kind is not Kind.LOG and not only_asks and "probes" not in passage.cues
    if "update" in passage.cues and not passage.cues & {"failed", "same", "new_error"}:
        return True
    return bool(passage.cues & _CLAIMS) and not _ABOUT_THE_PROJECT.search(passage.text)


def _around(passages: list[Passage], position: int) -> Remedy | None:
    anchor = passages[position]
    start, end = extent(passages, position)
    chosen = tuple(passages[start:end])
    if not any(map(says_what, chosen)):
        return None
    cues = frozenset[str]().union(*(passage.cues for passage in chosen))
    worth = sum(_WORTH.get(cue, 0) for cue in sorted(anchor.cues | (cues & _SPREADING_CUES)))
    worth += 1.5 * any(map(is_specific, chosen))
    worth += 1.0 * any(COMMAND.match(passage.text) for passage in chosen)
    worth -= 0.5 * (not says_what(anchor))
    in_context = tuple(passages[widened(passages, start, end)])
    return Remedy(chosen, cues, worth, in_context, passages[end] if end < len(passages) else None)

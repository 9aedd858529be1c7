"""How much of a post belongs to its deciding sentence."""

import re
from collections.abc import Sequence

from indexer.fixes.passages import Kind, Passage

_SPECIFIC = re.compile(r"`[^`]+`|--[a-z]|\d\.\d|\w=|[A-Za-z]_[A-Za-z]|#\d|/pull/|/commit/")
_LINK_TO_READ = re.compile(r"https?://(?!\S{0,200}/(?:pull|commit)/)[^\s`]+")
_INTRODUCES = re.compile(r"(?i)(?:[:：]\W{0,9}|[^.!?。！？)])$|\b(?:following|below)\b|如下|下面|以下")
_NEXT_STEP = re.compile(r"(?i)(?:and |then|also|after that|afterwards|next|finally|然后|再|之后|接着|另外还)")
_POINTS_BACK = re.compile(
    r"(?i)(?:but |and |so |then |\(|otherwise|if so|once (?:this|that)|after (?:that|this)"
    r"|doing (?:so|this|that))"
    r"|.{0,60}\b(?:(?:remov|delet|add|sett?|unsett?|chang|us|do|disabl|enabl|tr[yi])(?:e|ed|ing)? "
    r"(?:it|that|those|them|these|this)|th(?:at|ose) (?:flag|file|line|option|setting|folder|package))\b"
)
_OUTCOMES = {"solved", "shipped", "workaround", "advice", "works", "confirms"}
_DIGRESSES = {"asks", "plans", "failed", "new_error", "thanks", "closes"}
_SHORTEST_ADVICE_BYTES = 30
_LOOKAHEAD = 3


def is_specific(passage: Passage) -> bool:
    if passage.kind is not Kind.SENTENCE:
        return passage.kind is Kind.CODE
    return bool(_SPECIFIC.search(_LINK_TO_READ.sub("", passage.text)))


def says_what(passage: Passage) -> bool:
    is_advice = "advice" in passage.cues and len(passage.text.encode()) > _SHORTEST_ADVICE_BYTES
    return bool(is_advice or passage.cues & {"action", "shipped", "cause"} or is_specific(passage))


def extent(passages: Sequence[Passage], position: int) -> tuple[int, int]:
    """A sentence with the code that it introduces; "this worked" with whatever "this" is."""
    anchor, after = passages[position], _at(passages, position + 1)
    before = _at(passages, position - 1)
    if anchor.kind is Kind.CODE:
        return position - bool(before and _introduces(before)), position + 1
    if after and after.kind is Kind.CODE and (_introduces(anchor) or not is_specific(anchor)):
        return position, position + 2
    stands_alone = says_what(anchor) and not anchor.text.endswith((":", "："))
    if stands_alone or not anchor.cues & _OUTCOMES:
        return position, position + 1
    looks_back = "confirms" in anchor.cues and not anchor.text.endswith((":", "："))
    if before and says_what(before) and (looks_back or not (after and says_what(after))):
        return position - 1, position + 1
    if after and says_what(after):
        code = _at(passages, position + 2)
        return position, position + 2 + bool(code and code.kind is Kind.CODE)
    return position, position + 1


def widened(passages: Sequence[Passage], start: int, end: int) -> slice:
    """Takes in what "that" refers to, the details that a vague sentence promises, and further steps."""
    first, before = passages[start], _at(passages, start - 1)
    if before and before.kind is not Kind.LOG and says_what(before) and _POINTS_BACK.match(first.text):
        start -= 1
    if not any(map(is_specific, passages[start:end])):
        end = _through_details(passages, end)
    for step in passages[end : end + _LOOKAHEAD]:
        is_step = _NEXT_STEP.match(step.text) and "action" in step.cues and not step.cues & _DIGRESSES
        if not is_step and not (step.kind is Kind.CODE and _introduces(passages[end - 1])):
            break
        end += 1
    return slice(start, end)


def _through_details(passages: Sequence[Passage], end: int) -> int:
    for position, passage in enumerate(passages[end : end + _LOOKAHEAD], end):
        if passage.kind is Kind.LOG or passage.cues & _DIGRESSES or "reproduc" in passage.text:
            break
        if is_specific(passage):
            return position + 1
    after = _at(passages, end)
    return end + bool(after and "action" in after.cues and not after.cues & _DIGRESSES)


def _introduces(passage: Passage) -> bool:
    return passage.kind is Kind.SENTENCE and bool(_INTRODUCES.search(passage.text))


def _at(passages: Sequence[Passage], position: int) -> Passage | None:
    return passages[position] if 0 <= position < len(passages) else None

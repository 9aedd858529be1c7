"""Who vouches for a turn's remedy. Nothing is claimed that the thread does not show."""

import re

from indexer.fixes.conversation import Speaker, Turn
from indexer.fixes.remedy import Remedy
from kb.fixes.model import Standing

_OUTCOMES = {"solved", "confirms", "works"}
_FIRST_HAND = re.compile(r"(?i)\b(?:i|me|my|us|worked|solved|fixed|did the)\b|了|我|亲测")


def standing_of(turn: Turn, remedy: Remedy) -> Standing:
    worked = {reply.speaker for reply in _last_words(turn) if reply.confirms}
    if _tells_of_own_success(turn, remedy):
        worked.add(turn.speaker)
    failed = [reply for reply in _last_words(turn) if _rejects(reply)]
    if Speaker.REPORTER in worked:
        return Standing.REPORTER
    if failed:
        return Standing.DISPUTED
    if turn.speaker is Speaker.MAINTAINER or Speaker.MAINTAINER in worked:
        return Standing.MAINTAINER
    return Standing.OTHER_USER if Speaker.BYSTANDER in worked else Standing.UNCONFIRMED


def has_failed(turn: Turn, remedy: Remedy) -> bool:
    """It was tried, and worked for nobody."""
    if remedy.cues & {"failed"} and not remedy.cues & {
        "solved",
        "confirms",
        "advice",
        "shipped",
        "workaround",
    }:
        return True
    if turn.retracted:
        return True
    replies = _last_words(turn)
    if _tells_of_own_success(turn, remedy) or any(reply.confirms for reply in replies):
        return False
    return any(
        _rejects(reply) and (reply.speaker is Speaker.REPORTER or len(replies) == 1) for reply in replies
    )


def _last_words(turn: Turn) -> list[Turn]:
    """Each person's last verdict: "it works" may be followed by "no, it is back"."""
    verdicts = (reply for reply in turn.replies if _rejects(reply) or credits(reply, turn))
    return list({reply.post.author or reply.number: reply for reply in verdicts}.values())


def _rejects(reply: Turn) -> bool:
    """A newcomer's "still broken" may be about the problem, not about this remedy."""
    is_addressed = (
        reply.names_whom_it_answers or reply.speaker is not Speaker.BYSTANDER or reply.follows_directly
    )
    return reply.reports_failure and is_addressed


def credits(reply: Turn, turn: Turn) -> bool:
    """Someone who solved it another way has not confirmed this one."""
    if not reply.confirms or turn.number == 0:
        return False
    own_way = [p for p in reply.passages if "action" in p.cues and p.cues & _OUTCOMES]
    return not own_way or any(turn.shares_terms_with(passage.text) for passage in own_way)


def _tells_of_own_success(turn: Turn, remedy: Remedy) -> bool:
    if remedy.cues & {"advice", "hedge", "shipped", "about_you"}:
        told = [p for p in turn.passages if p.cues & {"solved", "confirms"} and _FIRST_HAND.search(p.text)]
        return bool(told) and turn.reports_success
    return bool(
        remedy.cues & _OUTCOMES or turn.reports_success or (turn.number == 0 and "workaround" in remedy.cues)
    )

"""Which of two copies of a thread is the later."""

from datetime import UTC, datetime, timedelta

from kb.thread import Thread


def is_outdated(copy: Thread, stored: Thread | None) -> bool:
    """True only where both say when they last changed."""
    return bool(stored and stored.updated_at and copy.updated_at and copy.updated_at < stored.updated_at)


def supersedes(copy: Thread, stored: Thread) -> bool:
    """For a copy that is not trusted: it must show that it is later, or as late and says more."""
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    return _last_change(copy) < tomorrow and _rank(copy) > _rank(stored)


def _last_change(thread: Thread) -> str:
    times = [thread.updated_at, thread.closed_at, *(post.created_at for post in thread.posts)]
    return max(filter(None, times), default="")


def _rank(thread: Thread) -> tuple[str, int, int]:
    pull = thread.closing_pull
    facts = [not thread.partial, pull, pull and pull.first_release, thread.duplicate_of]
    return _last_change(thread), len(thread.posts), sum(map(bool, facts))

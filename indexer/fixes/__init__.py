"""Reading a thread as a conversation: what fixed the problem, and who says so."""

import re
from collections.abc import Sequence

from kb.entry import PostedError
from kb.fixes.model import Fix, Standing
from kb.thread import Thread

__all__ = ["find_fixes", "find_references"]

_WORKED = re.compile(r"fixed|solved|work ?around|解决", re.IGNORECASE)


def find_fixes(thread: Thread, errors: Sequence[PostedError]) -> tuple[Fix, ...]:
    return tuple(
        Fix(post.body[:200], Standing.UNCONFIRMED, post.url or thread.url, number, post.body[:200])
        for number, post in enumerate(thread.posts)
        if number and _WORKED.search(post.body)
    )


def find_references(thread: Thread) -> tuple[str, ...]:
    return (thread.duplicate_of,) if thread.duplicate_of else ()

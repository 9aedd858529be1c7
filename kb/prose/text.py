"""The words of a thread that are worth searching."""

import re
from dataclasses import dataclass

from kb.thread import Thread

_NOISE = re.compile(r"^\s*(?:#|- \[|<|```).*", re.M)


@dataclass(frozen=True, slots=True)
class Prose:
    title: str
    text: str
    comments: str
    embedded: str


def prose_of(thread: Thread) -> Prose:
    text = _NOISE.sub("", thread.report.body[:6000])
    comments = "\n".join(post.body[:1000] for post in thread.posts[1:20])
    return Prose(thread.title, text, comments, f"{thread.title}\n{text}"[:600])

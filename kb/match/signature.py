"""What stays the same of an error on another machine, user, path or line number."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from kb.logs.model import Frame, LoggedError
from kb.match.template import template_of, values_of
from kb.words import words

FRAMES_KEPT = 12
FRAMES_IN_KEY = 3
_NOT_IN_TERM = re.compile(r"[^\w./-]")


@dataclass(frozen=True, slots=True)
class Signature:
    type: str | None
    template: str  # the message, with what varies masked
    values: tuple[str, ...]  # the names and codes in it that decide which problem it is
    frames: tuple[str, ...]  # "file:function", innermost first; the user's own code is left out
    code: str  # the line that raised, where it was printed
    raised_in_library: bool

    @classmethod
    def from_json(cls, text: str) -> Self:
        found = json.loads(text)
        return cls(**{**found, "values": tuple(found["values"]), "frames": tuple(found["frames"])})

    @property
    def headline(self) -> str:
        return self.template.partition("\n")[0]

    @property
    def message_key(self) -> str:
        return _hash(self.type or "", self.headline)

    @property
    def frames_key(self) -> str:
        return _hash(self.type or "", *self.frames[:FRAMES_IN_KEY]) if self.frames else ""

    @property
    def key(self) -> str:
        return _hash(self.message_key, self.frames_key)

    @property
    def columns(self) -> tuple[list[str], list[str]]:
        """Its terms for the full-text index."""
        return words(f"{self.type or ''} {self.template} {self.code}"), list(self.frames)


def _hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]


def _term(frame: Frame) -> str:
    name = frame.file.rpartition("/")[2]
    if name.startswith("__"):
        name = "/".join(frame.file.split("/")[-2:])
    return f"{_NOT_IN_TERM.sub('', name)}:{_NOT_IN_TERM.sub('', frame.function).strip('_')}".lower()


@lru_cache(maxsize=512)
def signature_of(error: LoggedError) -> Signature:
    template = template_of(error.message)
    terms = dict.fromkeys(_term(frame) for frame in reversed(error.frames) if frame.in_library)
    innermost = error.frames[-1] if error.frames else None
    return Signature(
        type=error.type,
        template=template,
        values=values_of(template),
        frames=tuple(terms)[:FRAMES_KEPT],
        code=innermost.code[:160] if innermost else "",
        raised_in_library=not innermost or innermost.in_library,
    )


def embedded_text(signature: Signature) -> str:
    text = signature.headline or signature.code or " ".join(signature.frames[:1])
    return f"{signature.type or 'Error'}: {re.sub('<[a-z]+>', '', text)}"[:160]

"""Python's tracebacks, each writer's lines followed apart from the others'."""

import re
from collections import deque
from dataclasses import dataclass, field, replace

from kb.logs.frames import frame_at
from kb.logs.model import Frame
from kb.logs.readers.exception_line import Named, mentioned_exception, opening_exception
from kb.logs.readers.message import full_message
from kb.logs.sighting import Evidence, Sighting
from kb.logs.text import Line

MAX_FRAMES = 100  # the innermost are kept
CUT_SHORT = "Traceback (most recent call last):"  # the message of a traceback that never names its exception

_FRAME = re.compile(r"""File ["']([^"']{1,500})["'], line \d+(?:, in ?([\w<>.*\\]*) ?(.*)|[`*]*$)""")
_MARKERS = re.compile(r"[\^~ ]+$|\[Previous line repeated|\.\.\.")
_CHAINS = ("During handling of the above exception", "The above exception was the direct cause")
_MAX_GAP = 40  # lines of other output that may interrupt a traceback


@dataclass(slots=True)
class _Writer:
    frames: deque[Frame] = field(default_factory=lambda: deque(maxlen=MAX_FRAMES))
    start: int = 0  # 0 outside a traceback
    last: int = 0
    gap: int = 0  # lines since the last frame
    frame_indent: int = 0
    heading: str = ""
    recent: tuple[str, str] = ("", "")
    previous: Sighting | None = None
    chain: str = ""


class TracebackReader:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._writers: dict[str, _Writer] = {}
        self._latest: _Writer | None = None  # who wrote the last frame
        self._found: list[Sighting] = []
        self.taken: set[int] = set()  # positions of the lines that other readers should leave alone

    def read(self) -> list[Sighting]:
        for position, line in enumerate(self._lines):
            if line.text and position not in self.taken:
                writer = self._writers.get(line.source) or self._writers.setdefault(line.source, _Writer())
                if self._take(writer, position, line):
                    self.taken.add(position)
                else:
                    writer.recent = (writer.recent[1], line.text)
        for writer in self._writers.values():
            self._abandon(writer)
        return self._found

    def _take(self, writer: _Writer, position: int, line: Line) -> bool:
        text = line.text
        if text.startswith("Traceback (most recent call last)"):
            self._abandon(writer)
            self._open(writer, line)
        elif text.startswith("File ") and (frame := _FRAME.match(text)):
            self._add_frame(writer, line, frame_at(frame[1], frame[2] or "", (frame[3] or "").strip("^~ ")))
        elif text.startswith(_CHAINS):
            writer.chain = text
        elif writer.start:
            return self._take_inside(writer, position, line)
        else:
            return self._take_outside(writer, position, line)
        return True

    def _open(self, writer: _Writer, line: Line) -> None:
        writer.start = writer.last = line.number
        writer.gap = 0
        writer.heading = " ".join(text[:300] for text in writer.recent).lower()
        writer.recent = ("", "")

    def _add_frame(self, writer: _Writer, line: Line, frame: Frame) -> None:
        if not writer.start:
            self._open(writer, line)
        last = writer.frames[-1] if writer.frames else None
        if not last or (last.file, last.function) != (frame.file, frame.function):
            writer.frames.append(frame)
        else:  # recursion, or several processes printing the same traceback
            writer.frames[-1] = frame
        writer.last, writer.gap, writer.frame_indent = line.number, 0, line.indent
        self._latest = writer

    def _take_inside(self, writer: _Writer, position: int, line: Line) -> bool:
        if _MARKERS.match(line.text):
            return True
        is_source = (
            bool(writer.frames)
            and line.indent > writer.frame_indent + 1
            and not line.prefix.strip().endswith("E")
        )
        close = bool(writer.frames) and writer.gap <= 1 and not is_source
        named = opening_exception(line.text, after_frame=close)
        if not named and line.text.isidentifier() and line.text.endswith("Error") and not is_source:
            named = opening_exception(line.text, after_frame=True)
        if not named and not is_source and not line.level and writer.gap <= 1:
            named = mentioned_exception(line.text)
        if named:
            self._finish(writer, position, named)
            return True
        if writer.frames and writer.gap == 0 and not writer.frames[-1].code and _is_code(line):
            writer.frames[-1] = replace(writer.frames[-1], code=line.text[:200])
            writer.gap, writer.last = 1, line.number
            return True
        writer.gap += not is_source
        if writer.gap > _MAX_GAP:
            self._abandon(writer)
        return is_source

    def _take_outside(self, writer: _Writer, position: int, line: Line) -> bool:
        text = line.text
        if "rror" not in text and "xc" not in text and "Interrupt" not in text:
            return False
        if writer.recent[1].rstrip(":") == "Raises":  # a docstring
            return False
        named = opening_exception(text, after_frame=False)
        latest = self._latest
        if (
            named
            and latest
            and latest.start
            and latest.gap <= 1
            and not (line.source and self._is_named(latest))
        ):
            self._finish(latest, position, named)  # its prefix was lost or gained in copying
        elif named:
            self._finish(writer, position, named)
        elif mention := mentioned_exception(text):
            self._found.append(
                Sighting(
                    mention.type,
                    mention.message,
                    line.number,
                    line.number,
                    Evidence.SYMPTOM,
                    level=line.level,
                )
            )
        return bool(named)

    def _is_named(self, writer: _Writer) -> bool:
        return writer is not self._writers.get("")

    def _finish(self, writer: _Writer, position: int, named: Named) -> None:
        line = self._lines[position]
        message, used = full_message(named, self._lines, position)
        self.taken.update(used)
        error = Sighting(
            named.type,
            message,
            first_line=writer.start or line.number,
            line=line.number,
            evidence=Evidence.CRASH if writer.start else Evidence.STATEMENT,
            frames=tuple(writer.frames),
            level=line.level,
            heading=writer.heading if writer.start else writer.recent[1][:300].lower(),
            follows=writer.previous if writer.chain else None,
            raised_from=writer.chain.startswith(_CHAINS[1]),
        )
        self._found.append(error)
        writer.frames.clear()
        writer.start, writer.previous, writer.chain, writer.recent = 0, error, "", ("", "")

    def _abandon(self, writer: _Writer) -> None:
        if writer.start and writer.frames:
            frames = tuple(writer.frames)
            self._found.append(
                Sighting(
                    None, CUT_SHORT, writer.start, writer.last, Evidence.HINT, frames, heading=writer.heading
                )
            )
        writer.frames.clear()
        writer.start = 0


def _is_code(line: Line) -> bool:
    return not line.text.startswith("```") and (line.indent > 0 or line.level != "info")

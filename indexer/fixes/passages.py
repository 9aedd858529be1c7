"""A post as sentences and blocks of code, without its logs, quotations and boilerplate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from markdown_it import MarkdownIt

from indexer.fixes.cues import CHINESE, cues_in

# Quotations are told by line, since people answer directly under one, which Markdown would swallow.
_FENCES = MarkdownIt("zero").enable(["fence", "list"]).disable(["inline", "text_join"])
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~]{1,2000}~~", re.DOTALL)
_MAIL_TRAILER = re.compile(
    r"^(?:On .{5,120} wrote:|-{2,20} ?(?:Original|原始邮件).*|发件人[:：].*)$", re.MULTILINE
)
_MARKUP = re.compile(
    r"!\[[^\]\[]{0,200}\]\([^)\s]{0,500}\)|\*\*|^(?:#{1,6}|[-*+]|\d{1,2}[.)]) +"
    r"|</?(?:img|details|summary|br|p|b|a|code|pre|div|h\d)\b[^<>]{0,500}>"
)
_LINK = re.compile(r"\[([^\]\[]{0,200})\]\(([^)\s]{1,500})\)")
_SENTENCE = re.compile(
    r"(?:`[^`]{1,200}`|\b(?:e\.g|i\.e|etc|vs)\.|[^.!?。！？]|[.!?]+(?=[^\s.!?]))+[.!?。！？]*"
)
COMMAND = re.compile(
    r"(?:[$❯>!%#] ?)?(?:sudo )?(?:(?:python3? -m |uv )?pip3? (?:un)?install"
    r"|(?:conda|mamba|apt|apt-get|brew|yum|dnf) "
    r"(?:install|remove|update)|export \w+=|unset [A-Z]|git (?:clone|checkout|pull|config)|rm -|curl -"
    r"|wget |docker run)"
)
_CODE_LINE = re.compile(
    r"(?:[A-Za-z_][\w.\[\]\"']{2,60} ?= ?\S+|--[a-z][\w-]+(?:[ =]\S+)?|[a-z]+_[a-z_]+: \S+)"
)
_LOG_LINE = re.compile(
    r"[│╭╰├×|]|File \"|Traceback |\[(?:rank|\d|INFO|WARN|ERROR|pip|conda)|\(\w+ (?:pid|rank)=|rank\d+:"
    r"|\d{2,4}[-/:]\d\d"
    r"|(?:INFO|DEBUG|WARNING|ERROR|TRACE|error|warning)\b[ :]|[\w.]{0,80}(?:Error|Exception|Warning):"
    r"|\S{1,80}:\d+:|- \[[ xX]\]"
    r"|(?:from \S+ )?import \S+$|(?:raise|return|def|class) |\S{1,60} +\d[\w.+]*$"
)
_LIKE_PROSE = re.compile(
    r"(?:^| )[A-Za-z']+[,:!]? [A-Za-z`#]|^[A-Za-z]+[.!:]*$|https?://|^[#@*<]|^(?:- )?\S*#\d+$"
)
_FAILURE = re.compile(r"Traceback \(most|(?:Error|Exception|error|ERROR|DEBUG|INFO)\b[: ]|×")
# A longer line is a flattened log. Of a long post, the start and the end carry the news.
_LONGEST_LINE = 1500
_KEPT_AT_EACH_END = 30
_LONGEST_SNIPPET = 3  # lines after a colon that are taken for code though they have no fence


class Kind(Enum):
    SENTENCE = auto()
    CODE = auto()
    LOG = auto()
    QUOTATION = auto()


@dataclass(frozen=True, slots=True)
class Passage:
    kind: Kind
    text: str
    line: int  # from 1, as the log reader counts
    cues: frozenset[str] = frozenset()


def passages_of(body: str) -> tuple[Passage, ...]:
    found = list(_passages(_visible(body)))
    if len(found) > 2 * _KEPT_AT_EACH_END:
        del found[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
    return tuple(
        Passage(kind, text, line, cues_in(text) if kind is Kind.SENTENCE else frozenset())
        for kind, text, line in found
    )


def _visible(body: str) -> str:
    text = body.replace("\r\n", "\n").replace("\r", " ").removeprefix("\ufeff")
    text = _UNSEEN.sub(lambda found: "\n" * found[0].count("\n"), text)
    trailer = _MAIL_TRAILER.search(text)
    return text[: trailer.start()] if trailer and trailer.start() else text


def _passages(text: str) -> Iterator[tuple[Kind, str, int]]:
    lines = text.split("\n")
    position = 0
    for token in _FENCES.parse(text) if "```" in text or "~~~" in text else ():
        if token.type == "fence" and token.map:
            yield from _unfenced(lines[position : token.map[0]], position + 1)
            if code := token.content.strip("\n").rstrip():
                yield Kind.LOG if _FAILURE.search(code) else Kind.CODE, code, token.map[0] + 2
            position = token.map[1]
    yield from _unfenced(lines[position:], position + 1)


def _unfenced(lines: list[str], first: int) -> Iterator[tuple[Kind, str, int]]:
    previous = ""
    for kind, group in groupby(_rows(lines, first), key=lambda row: row[0]):
        run = list(group)
        is_snippet = len(run) <= _LONGEST_SNIPPET and not any(_FAILURE.search(row) for _, row, _ in run)
        if kind is Kind.LOG and previous.endswith((":", "：")) and is_snippet:
            kind = Kind.CODE
        previous = run[-1][1]
        if kind is Kind.SENTENCE:
            yield from ((kind, text, number) for _, row, number in run for text in _sentences(row))
        else:
            yield kind, "\n".join(row.strip("`") for _, row, _ in run), run[0][2]


def _rows(lines: list[str], first: int) -> Iterator[tuple[Kind, str, int]]:
    kind = Kind.SENTENCE
    for number, line in enumerate(lines, first):
        if row := line.strip():
            follows_code, kind = kind is Kind.CODE, _kind_of(row)
            if follows_code and kind is Kind.LOG and len(row) < _LONGEST_LINE and not _LOG_LINE.match(row):
                kind = Kind.CODE
            yield kind, row, number


def _kind_of(line: str) -> Kind:
    if line.startswith(">") and not line.startswith(">>>"):
        return Kind.QUOTATION
    if len(line) > _LONGEST_LINE or (_LOG_LINE.match(line) and not _CODE_LINE.fullmatch(line)):
        return Kind.LOG
    if CHINESE.search(line):
        return Kind.SENTENCE
    bare = line.strip("`")
    is_command = COMMAND.match(bare) and not cues_in(bare) & {"solved", "works", "confirms"}
    if "`" not in bare and (is_command or _CODE_LINE.fullmatch(bare) or line[0] == line[-1] == "`"):
        return Kind.CODE
    return Kind.SENTENCE if _LIKE_PROSE.search(line) else Kind.LOG


def _sentences(line: str) -> list[str]:
    text = _LINK.sub(_link_as_text, _MARKUP.sub("", line)).replace("```", "`").replace("``", "`")
    return [sentence for found in _SENTENCE.findall(text) if (sentence := found.strip())]


def _link_as_text(link: re.Match[str]) -> str:
    label, address = link.groups()
    if label.startswith("@"):
        return label
    return address if label.startswith(("http", "#")) else f"{label} ({address})"

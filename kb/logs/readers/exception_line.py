"""Recognising the line that names an exception."""

import re
from dataclasses import dataclass

_ENDINGS = (
    "Error",
    "Exception",
    "ExceptionGroup",
    "Interrupt",
    "StopIteration",
    "StopAsyncIteration",
    "SystemExit",
)
_NAMED = re.compile(
    r"[*`'\"#\s-]{0,8}(?P<module>(?:(?:\w{1,80}|<locals>)\.){0,12})(?P<type>[A-Za-z_]\w{0,80})"
    r"(?:\((?P<inner>\w{1,80})\))?[*`]{0,3}(?: ?[:：] ?(?P<message>.*)|$)",
    re.ASCII,
)
_MENTION = re.compile(r"(?:Error|Exception)(?:[*`]{0,2}[:：] ?(?=\S)|\((?=['\"]))")
_NAME_BEFORE = re.compile(r"(?<![A-Za-z0-9_])[A-Z][A-Za-z0-9]{1,60}$")
_SOURCE_CODE = re.compile(
    r"\b(?:raise|except|class|def|assert|return|catch|throw|lambda|pytest\.raises)\b[\w .,(]{0,80}$|[=(] ?f?['\"]?$"
)
_NOT_TYPES = frozenset(
    "Error Warning Note Notes Hint Info Debug Output Input Log Logs Code Command Environment Version Usage "
    "Example Result Expected Actual File Traceback Stack Message Arguments Args Returns Raises Edit Update "
    "Python Process Thread None True False Killed Aborted Terminated Loading Epoch Reason Details".split()
)
_MAX_MENTIONS_TRIED = 20


@dataclass(frozen=True, slots=True)
class Named:
    type: str
    message: str


def opening_exception(text: str, *, after_frame: bool) -> Named | None:
    """Right after a frame any class's name will do; elsewhere it has to look like an exception's."""
    found = _NAMED.match(text)
    if not found:
        return None
    name, module, message = found["type"], found["module"], found["message"]
    capital = name.lstrip("_")[:1].isupper()
    if name.endswith(_ENDINGS) and (capital or module) and (name != "Error" or module):
        plausible = after_frame or bool(message) or bool(module) or name == "KeyboardInterrupt"
    elif after_frame and module:
        plausible = capital or (message is not None and name.endswith(("error", "timeout")))
    elif after_frame:
        plausible = capital and not name.isupper() and name not in _NOT_TYPES and bool(message)
    else:
        plausible = bool(module and message) and bool(re.search(r"(?:errors?|exceptions?|exc)\.$", module))
    if not plausible:
        return None
    message = (message or "").strip()
    if text[0] in "'\"" and message.endswith(text[0]):
        message = message[:-1]
    return Named(name, message)


def mentioned_exception(text: str) -> Named | None:
    """An exception quoted in the middle of a sentence or of another message."""
    for _, found in zip(range(_MAX_MENTIONS_TRIED), _MENTION.finditer(text), strict=False):
        before = text[max(found.start() - 150, 0) : found.start()]
        name = _NAME_BEFORE.search(before)
        if not name or _SOURCE_CODE.search(lead := before[: name.start()]):
            continue
        message = text[found.end() : found.end() + 4000]
        if found[0].endswith("("):
            message = message[1:].partition(message[0] + ")")[0]
        elif (
            (quote := lead.rstrip("abcdefghijklmnopqrstuvwxyz_.")[-1:])
            and quote in "`\"'"
            and quote in message
        ):
            message = message.rpartition(quote)[0]
        if message.strip():
            return Named(name[0] + found[0].rstrip("*`:：( "), message.strip())
    return None

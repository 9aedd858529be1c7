"""Saying a remedy: one English line where it is a common action, else its own words."""

import re
from dataclasses import replace

from indexer.fixes.actions import Action, actions_in
from indexer.fixes.commands import requirements_in, whole_command
from indexer.fixes.cues import CHINESE, cues_in
from indexer.fixes.packages import Setting, package_name
from indexer.fixes.passages import COMMAND, Kind
from indexer.fixes.remedy import Remedy
from kb.resources import load_table

_SIDE_EFFECTS = [
    (re.compile(pattern, re.IGNORECASE), gist)
    for pattern, gist in load_table("fix_actions.toml")["side_effects"].items()
]
_BUT = re.compile(
    r"(?i)\b(?:but|however|although|though|note that|the downside is(?: that)?)\b,?|但是?|不过|只是|就是|代价是|缺点是"
)
_GREETING = re.compile(
    r"(?i)^(?:(?:hi|hey|hello|thanks|thank you|thx|yes|yeah|yep|ok|okay|ah|oh|hmm|sorry|so|also|btw|fyi|fwiw|actually|well|edit|update)"
    r"(?: all| everyone| guys| there| a lot)?(?: ?[,.!:—-]+ ?| (?=@))|@[\w-]+[ ,.!:—-]*)+"
)
_INLINE_CODE = re.compile(r"`([^`]+)`")
# Words left over that a one-line phrase would lose: a place, a condition, another name or version.
_DETAIL = re.compile(
    r"(?i)\w[._]\w|--\w|[=\[/]|\b(?:if (?:you(?!.{0,12}(?:still|can|want))|your|on|using)|only|unless|before|under|inside|(?:on|for) (?:windows|mac\w*|linux|wsl))\b"
)
_LINK = re.compile(r"https?://\S+")
_LONGEST_SENTENCE = 320
_LONGEST_CODE = 600
_LONGEST_QUOTE = 280


def summarise(remedy: Remedy, setting: Setting) -> Action:
    return named_action(remedy, setting) or Action(_own_words(remedy), _inline_command(remedy))


def named_action(remedy: Remedy, setting: Setting) -> Action | None:
    """None where a short phrase would leave out part of the remedy."""
    sentence = remedy.sentence[: 2 * _LONGEST_SENTENCE]
    if remedy.code:
        command = whole_command(remedy.code)
        return _of_command(command, sentence) if command else _of_snippet(remedy, setting)
    if (command := _inline_command(remedy)) and "action" not in cues_in(_INLINE_CODE.sub("", sentence)):
        return _of_command(command, sentence)
    actions, leftover = actions_in(sentence, setting)
    if not actions or COMMAND.search(sentence):
        return None
    joined = _joined(actions, leftover)
    has_more_steps = "action" in cues_in(leftover)
    if CHINESE.search(sentence):
        return (
            replace(joined, phrase=f"{joined.phrase} (more in the quote)", command=None)
            if has_more_steps
            else joined
        )
    return None if has_more_steps or _DETAIL.search(_LINK.sub("", leftover)) else joined


def quote_of(remedy: Remedy) -> str:
    return _shortened(" ".join(remedy.text.split()), _LONGEST_QUOTE)


def side_effect_of(remedy: Remedy) -> str | None:
    following = [remedy.following.text] if remedy.following and remedy.following.kind is Kind.SENTENCE else []
    for sentence in (remedy.sentence, *following):
        for cost in _BUT.split(sentence)[1:]:
            words = _shortened(cost.strip(" ,，.。!！"), 160)
            gist = next((gist for pattern, gist in _SIDE_EFFECTS if pattern.search(words)), None)
            if gist:
                return f"{gist} ({words})" if CHINESE.search(words) else words
    return None


def _of_command(command: str, sentence: str) -> Action:
    action = Action(f"run `{command}`", command)
    requirements = requirements_in(command)
    exact = [(r.name, s.version) for r in requirements for s in r.specifier if s.operator == "=="]
    if len(requirements) != 1 or len(exact) != 1 or "*" in exact[0][1]:
        return action
    package, version = package_name(exact[0][0]), exact[0][1]
    if re.search(r"(?i)upgrad|updat|升级|更新", sentence):
        return Action(f"upgrade {package} to {version}", command, package, fixed_in=version)
    verb = "downgrade {} to {}" if re.search(r"(?i)downgrad|降|回退", sentence) else "use {} {}"
    return Action(verb.format(package, version), command, package, pin=version)


def _of_snippet(remedy: Remedy, setting: Setting) -> Action | None:
    """A lone flag or setting, which needs no verb."""
    if "action" in cues_in(remedy.sentence) and not CHINESE.search(remedy.sentence):
        return None
    if "\n" in remedy.code or re.search("删|去掉|注释|不要", remedy.sentence):
        return None
    actions, leftover = actions_in(f"use `{remedy.code}`", setting)
    return actions[0] if len(actions) == 1 and not re.search(r"\w", leftover.removeprefix("use")) else None


def _inline_command(remedy: Remedy) -> str | None:
    spans = _INLINE_CODE.findall(remedy.sentence)
    if (
        len(spans) != 1
        or remedy.code
        or re.search(r"(?i)\b(?:not|never|instead|without|fail\w*)\b|n't|不要", remedy.sentence)
    ):
        return None
    return whole_command(spans[0])


def _joined(actions: list[Action], leftover: str) -> Action:
    are_alternatives = len(actions) > 1 and re.search(r"(?i)\bor\b|或", leftover)
    phrase = (", or " if are_alternatives else " and ").join(action.phrase for action in actions)
    commands = [action.command for action in actions if action.command]
    is_complete = len(commands) == len(actions) and not are_alternatives
    versioned = next((action for action in actions if action.fixed_in or action.pin), actions[0])
    return replace(versioned, phrase=phrase, command=" && ".join(commands) if is_complete else None)


def _own_words(remedy: Remedy) -> str:
    lines: list[str] = []
    for passage in remedy.passages:
        if passage.kind is not Kind.SENTENCE:
            lines += [_shortened(passage.text, _LONGEST_CODE), ""]
        elif lines:
            lines[-1] += f" {passage.text}"
        else:
            lines.append(_GREETING.sub("", passage.text))
        if passage.kind is Kind.SENTENCE:
            lines[-1] = _shortened(lines[-1].strip(), _LONGEST_SENTENCE)
    return "\n".join(filter(None, lines))


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = max(text.rfind("\n", 0, limit), text.rfind(" ", 0, limit))
    return f"{text[: cut if cut > limit // 2 else limit - 2].rstrip()} …"

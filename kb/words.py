"""Cutting text into the terms that the full-text indexes hold."""

import re

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_WORD = re.compile(rf"[^\W{_HAN}]+")
_HAN_RUN = re.compile(f"[{_HAN}]+")
_LONGEST_WORD = 80


def words(text: str) -> list[str]:
    """Lower-case words, and overlapping character pairs for Chinese, which has no spaces to split at."""
    found = [word[:_LONGEST_WORD] for word in _WORD.findall(text.lower())]
    if not text.isascii():
        for run in _HAN_RUN.findall(text):
            found += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    return found


def is_mostly_chinese(text: str) -> bool:
    return sum(map(len, _HAN_RUN.findall(text))) > 2 * len(_WORD.findall(text))

"""A message without what varies, and the values in it that matter."""

import re
from functools import cache

from kb.resources import load_table

_LONGEST = 700
_CODE = re.compile(
    r"(?i)\b(?:errno|winerror|signal|code|status|error|exitcode)(?: is)?[ :=]{1,3}(-?\d{1,6})\b(?![.\d]\d)"
)
_VALUE = re.compile(r"""['"`]([\w.+-]{1,80})['"`]|\b(\w+_\w+|[A-Z][a-z0-9]+[A-Z]\w+|[a-z]+[A-Z]\w+)\b""")


@cache
def _masks() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(row["pattern"]), row["keep"]) for row in load_table("masks.toml")["mask"]]


def template_of(message: str) -> str:
    text = _CODE.sub(lambda m: m[0].replace(m[1], f"code_{m[1].replace('-', 'minus')}"), message[:_LONGEST])
    for pattern, replacement in _masks():
        text = pattern.sub(replacement, text)
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def values_of(template: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((a or b).lower() for a, b in _VALUE.findall(template.partition("\n")[0])))

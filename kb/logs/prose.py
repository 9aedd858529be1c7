"""Telling a program's output from a person's words."""

import re

from kb.logs.text import Line

_OUTPUT = re.compile(
    r"\d%\||it/s|s/it|\b(?i:epoch|step|iter\w{0,6}|loss)\b['\"]?[ :=\[]{1,3}\d|\wWarning: |NCCL INFO|HTTP/1\.[01]\"? \d"
    r"|^(?:Collecting|Downloading|Requirement already|Successfully|Installing|Installed|Resolved|Loading|Saving) "
    r"|^={3}|\d+ passed|^\{['\"]"
)
_SENTENCE = re.compile(r"\b(?:I|[Ww]e|my|[Hh]ow|[Ww]hy|[Ww]hat|anyone|[Tt]hanks)\b|[?？]$|[\u4e00-\u9fff]{6}")
_SAMPLE = 400


def is_log(lines: list[Line]) -> bool:
    sample = [line for line in lines if line.text][:_SAMPLE]
    output = sentences = 0
    for line in sample:
        if line.level or line.source or len(line.prefix) > 12 or _OUTPUT.search(line.text, 0, 300):
            output += 1
        elif _SENTENCE.search(line.text, 0, 300):
            sentences += 1
    return output * 3 >= len(sample) > 0 and output > 10 * sentences

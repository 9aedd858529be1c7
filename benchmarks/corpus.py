"""The public threads that the benchmarks run on, and the labels kept beside them."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

LABELS = Path(__file__).with_name("labels")
ERROR = re.compile(
    r"\b[A-Z]\w*(?:Error|Exception)\b[:(]|Traceback \(most|Segmentation fault|terminate called"
)
_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)^[ \t]*```", re.S | re.M)

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def corpus(folder: Path, *names: str) -> dict[str, Row]:
    return {row["html_url"]: row for name in names for row in read_rows(folder / f"{name}.jsonl.gz")}


def pasted_log(body: str) -> str:
    """What the reporter would paste in chat: the code blocks with an error, else everything."""
    return "\n".join(block for block in _FENCED.findall(body) if ERROR.search(block)) or body

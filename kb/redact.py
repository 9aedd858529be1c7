"""Taking secrets out of text."""

import re


def redact(text: str) -> str:
    return re.sub(r"\bhf_[A-Za-z0-9]{30,}", "<redacted>", text)

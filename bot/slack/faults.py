"""Slack's errors by their code alone: the full text may quote a message."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
from slack_sdk.errors import SlackApiError

from bot.chat.platform import ChatError


def code_of(fault: SlackApiError) -> str:
    data = getattr(fault.response, "data", None)
    return str(data.get("error")) if isinstance(data, dict) else "no reply"


@contextmanager
def slack_faults(*harmless: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as fault:
        if code_of(fault) not in harmless:
            raise ChatError(f"Slack answered {code_of(fault)}.") from None
    except (aiohttp.ClientError, OSError) as fault:
        raise ChatError(f"Slack was out of reach ({type(fault).__name__}).") from None

"""`kb bot discord` and `kb bot slack`."""

import logging
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kb.cli.options import db_option, starter_option
from kb.errors import KbError

if TYPE_CHECKING:
    from kb import KnowledgeBase

_SOURCES = {
    "DISCORD_TOKEN": "https://discord.com/developers/applications (your application, Bot, Reset Token)",
    "SLACK_BOT_TOKEN": "https://api.slack.com/apps (your app, OAuth & Permissions; it starts with xoxb-)",
    "SLACK_APP_TOKEN": "https://api.slack.com/apps (your app, Basic Information, App-Level Tokens, "
    "scope connections:write; it starts with xapp-)",
}
_NO_SLACK_EXTRA = "The extra 'slack' is missing; install kb again as traceback-kb[slack]."


@click.group()
def bot() -> None:
    """Answer pasted logs in Discord or Slack.

    \b
    Example:
      DISCORD_TOKEN=... kb bot discord
    """


@bot.command()
@click.option(
    "--message-content/--no-message-content",
    default=True,
    help="Ask for Discord's Message Content intent. Only unasked replies need it.",
)
@db_option
@starter_option
def discord(message_content: bool, db: Path | None, starter: bool) -> None:
    """Run the Discord bot, and print its invite link. It needs DISCORD_TOKEN.

    \b
    Example:
      DISCORD_TOKEN=... kb bot discord
    """
    (token,) = _tokens("DISCORD_TOKEN")
    from bot.discord import run_discord

    _run(db, starter, lambda kb: run_discord(token, kb, db, message_content=message_content, show=click.echo))


@bot.command()
@click.option("--manifest", is_flag=True, help="Print the app manifest to paste into Slack, and stop.")
@db_option
@starter_option
def slack(manifest: bool, db: Path | None, starter: bool) -> None:
    """Run the Slack bot in Socket Mode. It needs SLACK_BOT_TOKEN and SLACK_APP_TOKEN.

    \b
    Example:
      kb bot slack --manifest
      SLACK_BOT_TOKEN=xoxb-... SLACK_APP_TOKEN=xapp-... kb bot slack
    """
    if manifest:
        click.echo(files("bot").joinpath("slack/manifest.yaml").read_text(encoding="utf-8"), nl=False)
        return
    lacking = None if find_spec("slack_bolt") else _NO_SLACK_EXTRA
    bot_token, app_token = _tokens("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", also_lacking=lacking)
    from bot.slack import run_slack

    _run(db, starter, lambda kb: run_slack(bot_token, app_token, kb, db))


def _tokens(*variables: str, also_lacking: str | None = None) -> list[str]:
    """Names all that is missing at once. Quotes are dropped: some environment files pass them on."""
    tokens = {name: os.environ.get(name, "").strip().strip("'\"") for name in variables}
    problems = [
        f"{name} {'holds more than a token' if token else 'is not set'}; get it at {_SOURCES[name]}."
        for name, token in tokens.items()
        if len(token.split()) != 1 or not token.isascii()
    ]
    if problems or also_lacking:
        raise KbError("\n".join(filter(None, (*problems, also_lacking))))
    return list(tokens.values())


def _run(
    db: Path | None, starter: bool, start: Callable[["KnowledgeBase"], Coroutine[Any, Any, None]]
) -> None:
    import asyncio

    from kb import KnowledgeBase

    async def until_stopped(knowledge: KnowledgeBase) -> None:
        running = asyncio.create_task(start(knowledge))
        with suppress(NotImplementedError):  # Windows has no such handlers
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
        await running

    # The libraries stay at WARNING: their debug lines hold whole messages.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("bot").setLevel(logging.INFO)
    with KnowledgeBase(db, starter=starter) as knowledge, suppress(KeyboardInterrupt, asyncio.CancelledError):
        knowledge.warm_up()
        asyncio.run(until_stopped(knowledge))

"""The Slack front end. It needs the extra `slack`."""

from bot.slack.runner import run_slack

__all__ = ["run_slack"]

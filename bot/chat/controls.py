"""The buttons and the admins' commands. Each returns the sentence that its user sees."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.chat.memory import Memory, Settings
from bot.chat.reply import Ballot

ADMINS_ONLY = "Only an admin can do that."
_MOST_CHANNELS = 50
_MOST_REPOS = 20
_REPO = re.compile(r"(?:https?://)?(?:github\.com/)?([\w-]{1,39}/[\w.-]{1,100}?)(?:\.git)?/?", re.ASCII)
_NOT_SAVED = " My store is busy or read-only: this lasts past a restart only once I can write to it."


class Controls:
    """The sentences hold only our own words, checked repository names and links to channels."""

    def __init__(self, memory: Memory, link_channel: Callable[[str], str]) -> None:
        self._memory = memory
        self._link_channel = link_channel

    async def vote(self, ballot: Ballot, person: str, helpful: bool) -> str:
        self._memory.vote(ballot, person, helpful)
        noted = "this fixed it" if helpful else "this is not your problem"
        return await self._saved(f"Thanks. Noted, once per person: {noted}.")

    async def watch(self, space: str, channel: str) -> str:
        settings = self._memory.settings(space)
        channels = tuple(dict.fromkeys((*settings.channels, channel)))
        if len(channels) > _MOST_CHANNELS:
            return f"I can watch at most {_MOST_CHANNELS} channels. Unwatch one first."
        done = f"I will answer known errors in {self._link_channel(channel)} without being asked."
        return await self._change(space, replace(settings, channels=channels), done)

    async def unwatch(self, space: str, channel: str) -> str:
        settings = self._memory.settings(space)
        channels = tuple(other for other in settings.channels if other != channel)
        done = f"I will speak in {self._link_channel(channel)} only when asked."
        return await self._change(space, replace(settings, channels=channels), done)

    async def choose_repos(self, space: str, typed: str) -> str:
        names = [] if typed.strip().lower() == "all" else typed.replace(",", " ").split() or [""]
        repos = tuple(dict.fromkeys(found[1] if (found := _REPO.fullmatch(name)) else "" for name in names))
        if "" in repos or len(repos) > _MOST_REPOS:
            return f"Give up to {_MOST_REPOS} repositories as owner/name, with spaces between, or `all`."
        settings = replace(self._memory.settings(space), repos=repos)
        done = await self._change(space, settings, f"I will search {_listed(repos)}.")
        if lacking := await asyncio.to_thread(self._memory.unindexed, repos):
            done += f" No thread of {_listed(lacking)} is indexed: check the spelling, or run `kb sync`."
        return done

    def status(self, space: str) -> str:
        settings = self._memory.settings(space)
        channels = ", ".join(map(self._link_channel, settings.channels)) or "no channel"
        return f"I answer unasked in {channels}, and search {_listed(settings.repos)}."

    async def _change(self, space: str, settings: Settings, done: str) -> str:
        self._memory.configure(space, settings)
        return await self._saved(done)

    async def _saved(self, done: str) -> str:
        return done if await self._memory.journal.settled() else done + _NOT_SAVED


def _listed(repos: Sequence[str]) -> str:
    return ", ".join(f"`{repo}`" for repo in repos) or "all repositories"

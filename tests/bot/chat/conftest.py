from contextlib import asynccontextmanager

import pytest

from bot.chat.controls import Controls
from bot.chat.memory import open_memory
from bot.chat.policy import Policy
from tests.standins.chat_room import HELP, ChatRoom


@pytest.fixture
def start(db, starter_knowledge):
    """Runs a bot in a room for the length of a block."""

    @asynccontextmanager
    async def started(room, searcher=starter_knowledge):
        async with open_memory(db, "room") as room.memory:
            room.policy = Policy(room, searcher, room.memory)
            room.controls = Controls(room.memory, "#{}".format)
            yield room

    return started


@pytest.fixture
async def room(start):
    """An admin has listed HELP, and not GENERAL."""
    async with start(ChatRoom()) as room:
        await room.controls.watch(HELP.space, HELP.channel)
        yield room

"""Gateway events, handed to the policy."""

import logging
from datetime import timedelta

import discord
from discord import app_commands

from bot.chat.controls import Controls
from bot.chat.lookup import Searcher
from bot.chat.memory import Memory
from bot.chat.policy import Policy
from bot.discord.buttons import vote_of
from bot.discord.chat import DiscordChat
from bot.discord.commands import add_admin_commands, add_search_commands, tell

log = logging.getLogger(__name__)

_FRESH_EDIT = timedelta(hours=1)


class KbClient(discord.Client):
    def __init__(self, searcher: Searcher, memory: Memory, *, message_content: bool) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=message_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,  # the cache would keep pastes
        )
        self._chat = DiscordChat(self)
        self._policy = Policy(self._chat, searcher, memory)
        self._controls = Controls(memory, "<#{}>".format)
        self._tree = app_commands.CommandTree(self)
        add_search_commands(self._tree, self._chat, self._policy)
        add_admin_commands(self._tree, self._controls)

    async def setup_hook(self) -> None:
        await self._tree.sync()

    async def on_ready(self) -> None:
        log.info("Connected to Discord as %s. Servers: %d.", self.user, len(self.guilds))

    async def on_message(self, message: discord.Message) -> None:
        if _is_legible(message):
            await self._policy.on_message(self._chat.message_of(message))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        # A link's preview or a pin arrives as an update too, with no time of editing or an old one.
        edited_at = event.message.edited_at
        if edited_at and discord.utils.utcnow() - edited_at < _FRESH_EDIT and _is_legible(event.message):
            await self._policy.on_edit(self._chat.message_of(event.message))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._policy.on_delete(str(event.channel_id), str(event.message_id))

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        for message_id in sorted(event.message_ids):
            await self._policy.on_delete(str(event.channel_id), str(message_id))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if vote := vote_of(interaction):
            person = str(interaction.user.id)
            await tell(interaction, lambda: self._controls.vote(vote.ballot, person, vote.helpful))


def _is_legible(message: discord.Message) -> bool:
    """Without the message-content intent, a message that is not for the bot arrives empty."""
    has_content = bool(message.content or message.attachments or message.message_snapshots)
    return has_content and not message.author.bot and not message.is_system()

"""Discord's messages, as the policy sees and sends them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord

from bot.chat.platform import Attachment, ChatError, Message, Place
from bot.chat.reply import Reply
from bot.discord.buttons import buttons_of
from bot.discord.embeds import embed_of

_DIRECT = "direct"  # the space of direct messages, which no admin can configure


@contextmanager
def discord_faults() -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as fault:
        raise ChatError(f"Discord answered {fault.status}: {fault.text[:200]}") from None
    except (aiohttp.ClientError, OSError) as fault:
        raise ChatError(f"Discord was out of reach ({type(fault).__name__}).") from None


def place_of(guild_id: int | None, channel: discord.abc.Snowflake) -> Place:
    space = str(guild_id or _DIRECT)
    if isinstance(channel, discord.Thread):
        return Place(space, str(channel.id), thread=str(channel.id), parent=str(channel.parent_id))
    return Place(space, str(channel.id))


def attachment_of(file: discord.Attachment) -> Attachment:
    async def download() -> bytes:
        with discord_faults():
            return await file.read()

    return Attachment(file.filename, file.size, file.content_type, download)


class DiscordChat:
    how_to_ask = (
        "Mention me with a log or a log file, or use /kb search. "
        "For another message, open its menu and choose Apps, then Find known issue."
    )

    def __init__(self, client: discord.Client) -> None:
        self._client = client

    def message_of(self, message: discord.Message) -> Message:
        text, mentions = self._own_mentions(message).subn("", message.content)
        files = list(message.attachments)
        for forwarded in message.message_snapshots:
            text, files = f"{text}\n{forwarded.content}", files + forwarded.attachments
        # A reply to the bot mentions it too, but "thanks" is no question.
        replies_with_log = self._client.user in message.mentions and bool(files or "\n" in text)
        place = place_of(message.guild.id if message.guild else None, message.channel)
        replied_to = message.reference if message.type is discord.MessageType.reply else None
        about = str(replied_to.message_id) if replied_to else place.thread
        return Message(
            id=str(message.id),
            author=str(message.author.id),
            place=place,
            text=text.strip() if mentions else text,
            attachments=tuple(map(attachment_of, files)),
            asked=bool(mentions) or replies_with_log or message.guild is None,
            about=about if about != str(message.id) else None,
        )

    def replies_start_threads(self, place: Place) -> bool:
        return False

    async def post(self, to: Message, reply: Reply) -> str:
        with discord_faults():
            target = self._partial(to.place.channel, to.id)
            sent = await target.reply(embed=embed_of(reply), view=buttons_of(reply))
        return str(sent.id)

    async def edit(self, place: Place, reply_id: str, reply: Reply) -> None:
        with discord_faults(), suppress(discord.NotFound):
            await self._partial(place.channel, reply_id).edit(embed=embed_of(reply), view=buttons_of(reply))

    async def delete(self, place: Place, reply_id: str) -> None:
        with discord_faults(), suppress(discord.NotFound):
            await self._partial(place.channel, reply_id).delete()

    async def fetch(self, place: Place, message_id: str) -> Message | None:
        # A thread shares its id with the message that began it, which only a forum keeps inside the thread.
        outside = [place.parent] if place.parent and message_id == place.thread else []
        for channel in (place.channel, *outside):
            with discord_faults(), suppress(discord.NotFound):
                return self.message_of(await self._partial(channel, message_id).fetch())
        return None

    async def whisper(self, to: Message, reply: Reply) -> None:
        with discord_faults():
            direct = await self._client.create_dm(discord.Object(int(to.author)))
            link = f"https://discord.com/channels/{to.place.space}/{to.place.channel}/{to.id}"
            await direct.send(link, embed=embed_of(reply))

    def _partial(self, channel: str, message_id: str) -> discord.PartialMessage:
        return self._client.get_partial_messageable(int(channel)).get_partial_message(int(message_id))

    def _own_mentions(self, message: discord.Message) -> re.Pattern[str]:
        """Typing the bot's name also offers its role, and people pick either."""
        role = message.guild.self_role if message.guild else None
        ids = "|".join(str(own.id) for own in (self._client.user, role) if own)
        return re.compile(f"<@[!&]?(?:{ids})>")

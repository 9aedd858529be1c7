"""The slash commands and the context menu."""

from collections.abc import Awaitable, Callable

import discord
from discord import app_commands

from bot.chat.controls import ADMINS_ONLY, Controls
from bot.chat.platform import Message
from bot.chat.policy import Policy
from bot.chat.reply import Reply
from bot.discord.buttons import buttons_of
from bot.discord.chat import DiscordChat, attachment_of, discord_faults, place_of
from bot.discord.embeds import embed_of

_CONTENT_CHARACTERS = 2000
_NO_INTENT = " That needs the Message Content intent, which this bot runs without; tell whoever runs it."

Listable = discord.TextChannel | discord.ForumChannel


async def tell(interaction: discord.Interaction, sentence: Callable[[], Awaitable[str]]) -> None:
    """Answers in private. It defers first, since Discord waits only three seconds."""
    await interaction.response.defer(ephemeral=True, thinking=True)
    text = await sentence()
    if len(text) > _CONTENT_CHARACTERS:
        text = text[: _CONTENT_CHARACTERS - 3].rpartition(", ")[0] + ", …"
    await interaction.followup.send(text, ephemeral=True)


def add_search_commands(tree: app_commands.CommandTree, chat: DiscordChat, policy: Policy) -> None:
    group = app_commands.Group(name="kb", description="Known issues and their fixes")

    async def begin(interaction: discord.Interaction, *, private: bool) -> bool:
        if refusal := policy.refusal_for(str(interaction.user.id)):
            await interaction.response.send_message(embed=embed_of(refusal), ephemeral=True)
        else:
            await interaction.response.defer(ephemeral=private, thinking=True)
        return refusal is None

    @group.command(description="Find the known issue for an error or a log. Only you see the answer.")
    @app_commands.describe(text="An error, a log or a question", file="A log file")
    async def search(
        interaction: discord.Interaction, text: str = "", file: discord.Attachment | None = None
    ) -> None:
        if await begin(interaction, private=True):
            place = place_of(interaction.guild_id, discord.Object(interaction.channel_id or 0))
            files = (attachment_of(file),) if file else ()
            asked = Message(str(interaction.id), str(interaction.user.id), place, text, files, asked=True)
            await _follow_up(interaction, await policy.answer(asked), private=True)

    @app_commands.context_menu(name="Find known issue")
    async def find(interaction: discord.Interaction, message: discord.Message) -> None:
        if await begin(interaction, private=False):
            await policy.answer_about(
                chat.message_of(message), lambda reply: _follow_up(interaction, reply, private=False)
            )

    tree.add_command(group)
    tree.add_command(find)


def add_admin_commands(tree: app_commands.CommandTree, controls: Controls) -> None:
    # A command of its own, because Discord hides only whole commands from those who may not use them.
    group = app_commands.Group(
        name="kb-admin",
        description="Choose where kb speaks and what it searches",
        guild_only=True,
        default_permissions=discord.Permissions(manage_guild=True),
    )

    async def as_admin(interaction: discord.Interaction, act: Callable[[str], Awaitable[str]]) -> None:
        if interaction.guild_id and interaction.permissions.manage_guild:
            await tell(interaction, lambda: act(str(interaction.guild_id)))
        else:
            await interaction.response.send_message(ADMINS_ONLY, ephemeral=True)

    @group.command(description="Answer known errors unasked in a channel or forum, and in its threads")
    @app_commands.describe(channel="Default: this one")
    async def watch(interaction: discord.Interaction, channel: Listable | None = None) -> None:
        async def act(space: str) -> str:
            done = await controls.watch(space, _chosen(interaction, channel))
            return done if interaction.client.intents.message_content else done + _NO_INTENT

        await as_admin(interaction, act)

    @group.command(description="Speak in a channel or forum only when asked")
    @app_commands.describe(channel="Default: this one")
    async def unwatch(interaction: discord.Interaction, channel: Listable | None = None) -> None:
        await as_admin(interaction, lambda space: controls.unwatch(space, _chosen(interaction, channel)))

    @group.command(description="Choose the repositories to search")
    @app_commands.describe(names="owner/name, with spaces between, or: all")
    async def repos(interaction: discord.Interaction, names: str) -> None:
        await as_admin(interaction, lambda space: controls.choose_repos(space, names))

    @group.command(description="Show the channels and repositories in use")
    async def status(interaction: discord.Interaction) -> None:
        async def act(space: str) -> str:
            return controls.status(space)

        await as_admin(interaction, act)

    tree.add_command(group)


def _chosen(interaction: discord.Interaction, channel: Listable | None) -> str:
    """A forum takes no commands itself, so one typed in a post or thread means its parent."""
    here = interaction.channel
    if channel is None and isinstance(here, discord.Thread):
        return str(here.parent_id)
    return str(channel.id if channel else interaction.channel_id)


async def _follow_up(interaction: discord.Interaction, reply: Reply, *, private: bool) -> str:
    with discord_faults():
        sent = await interaction.followup.send(
            embed=embed_of(reply), view=buttons_of(reply), ephemeral=private, wait=True
        )
    return str(sent.id)

"""Vote buttons that carry all they need, and so work on replies of an earlier run."""

from dataclasses import dataclass

import discord

from bot.chat.reply import VOTE_LABELS, Ballot, Reply
from bot.discord.embeds import embed_of, units

_ID_UNITS = 100
_CHOICES = {"fixed": True, "wrong": False}


@dataclass(frozen=True, slots=True)
class Vote:
    ballot: Ballot
    helpful: bool


def buttons_of(reply: Reply) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for word, helpful in _CHOICES.items():
        if reply.ballot and helpful in reply.ballot.choices:
            custom_id = f"kb:{word}:{reply.ballot.signature}:"
            if units(custom_id + reply.ballot.url) <= _ID_UNITS:
                custom_id += reply.ballot.url
            elif not embed_of(reply).url:
                continue
            style = discord.ButtonStyle.success if helpful else discord.ButtonStyle.secondary
            view.add_item(discord.ui.Button(label=VOTE_LABELS[helpful], style=style, custom_id=custom_id))
    view.stop()  # else discord.py would hold one view per reply for ever; clicks arrive as interactions
    return view


def vote_of(interaction: discord.Interaction) -> Vote | None:
    parts = str(dict(interaction.data or {}).get("custom_id", "")).split(":", 3)
    if len(parts) != 4 or parts[0] != "kb" or parts[1] not in _CHOICES or not interaction.message:
        return None
    # An address too long for the button's id is the link of the embed's title.
    url = parts[3] or next((embed.url for embed in interaction.message.embeds), None)
    return Vote(Ballot(url, parts[2]), _CHOICES[parts[1]]) if url else None

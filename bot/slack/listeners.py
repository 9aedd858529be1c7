"""Slack's events, commands and clicks, handed to the policy."""

import re
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond

from bot.chat.controls import ADMINS_ONLY, Controls
from bot.chat.expiring import Expiring
from bot.chat.lookup import Searcher
from bot.chat.memory import Memory
from bot.chat.platform import ChatError, Message, Place
from bot.chat.policy import REDELIVERY_SECONDS, Policy
from bot.slack.blocks import VOTE_ACTIONS, ballot_of, message_fields
from bot.slack.chat import SlackChat, as_typed, id_of
from bot.slack.faults import slack_faults

Payload = dict[str, Any]

_FROM_PEOPLE = (None, "file_share", "thread_broadcast")
_HELP = (
    "`/kb ERROR OR LOG` finds the known issue; only you see the answer. For a file, mention me with it.\n"
    "For admins: `/kb watch` and `/kb unwatch` (answer known errors in this channel unasked), "
    "`/kb repos OWNER/NAME…` or `/kb repos all`, and `/kb status`."
)


class Listeners:
    def __init__(self, app: AsyncApp, chat: SlackChat, searcher: Searcher, memory: Memory) -> None:
        self._client = app.client
        self._chat = chat
        self._policy = Policy(chat, searcher, memory)
        self._controls = Controls(memory, "<#{}>".format)
        self._delivered: Expiring[None] = Expiring(REDELIVERY_SECONDS)
        # Bolt acknowledges an event before its listener runs, so a slow search causes no redelivery.
        app.event("message")(self.on_event)
        app.event("app_mention")(self.on_event)
        app.command(re.compile(".*"))(self.on_command)  # whatever name the admin gave it
        for action in VOTE_ACTIONS:
            app.action(action)(self.on_click)

    async def on_event(self, body: Payload, event: Payload) -> None:
        if body["event_id"] in self._delivered:
            return
        self._delivered.put(body["event_id"], None)
        channel, subtype = event["channel"], event.get("subtype")
        if subtype == "message_deleted":
            await self._policy.on_delete(channel, id_of(channel, event["deleted_ts"]))
        elif subtype == "message_changed":
            await self._on_change(channel, event["message"], event.get("previous_message") or {})
        elif _is_from_a_person(event) and "edited" not in event:
            await self._policy.on_message(self._chat.message_of(channel, event))

    async def on_command(self, ack: AsyncAck, command: Payload, respond: AsyncRespond) -> None:
        await ack()
        text = as_typed(command.get("text", "")).strip()
        word, rest = [*text.split(maxsplit=1), "", ""][:2]
        if text.lower() in ("", "help"):
            await respond(_HELP)
        elif text.lower() in ("watch", "unwatch", "status") or word.lower() == "repos":
            await respond(await self._administer(word.lower(), rest, command))
        else:
            place = Place(self._chat.team, command["channel_id"])
            asked = Message("", command["user_id"], place, rest if word == "search" else text, asked=True)
            reply = self._policy.refusal_for(asked.author) or await self._policy.answer(asked)
            await respond(**message_fields(reply), unfurl_links=False, unfurl_media=False)

    async def on_click(self, ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        helpful = VOTE_ACTIONS[action["action_id"]]
        thanks = await self._controls.vote(ballot_of(action["value"]), body["user"]["id"], helpful)
        thread = body.get("message", {}).get("thread_ts")
        await respond(thanks, response_type="ephemeral", replace_original=False, thread_ts=thread)

    async def _on_change(self, channel: str, message: Payload, before: Payload) -> None:
        if message.get("subtype") == "tombstone":  # what is left of a deleted message that has replies
            await self._policy.on_delete(channel, id_of(channel, message["ts"]))
        elif _is_from_a_person(message) and _substance(message) != _substance(before):
            await self._policy.on_edit(self._chat.message_of(channel, message))

    async def _administer(self, word: str, rest: str, command: Payload) -> str:
        space, channel = self._chat.team, command["channel_id"]
        try:
            with slack_faults():
                user = (await self._client.users_info(user=command["user_id"]))["user"]
        except ChatError as fault:
            return f"I could not check that you are an admin. {fault}"
        if user.get("team_id") != space or not (user.get("is_admin") or user.get("is_owner")):
            return ADMINS_ONLY
        if word == "watch":
            return await self._controls.watch(space, channel) + " If I am not in it yet, invite me."
        if word == "unwatch":
            return await self._controls.unwatch(space, channel)
        if word == "repos":
            return await self._controls.choose_repos(space, rest)
        return self._controls.status(space)


def _is_from_a_person(message: Payload) -> bool:
    return message.get("subtype") in _FROM_PEOPLE and "user" in message and not message.get("bot_id")


def _substance(message: Payload) -> object:
    """A new reply or a link's preview also counts as a change to Slack."""
    return message.get("text"), [(file["id"], file.get("mode")) for file in message.get("files") or ()]

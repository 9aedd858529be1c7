"""How often one person gets an answer."""

import math
import time

from bot.chat import limits
from bot.chat.expiring import Expiring


class Cooldown:
    def __init__(self) -> None:
        self._answered: Expiring[list[float]] = Expiring(limits.COOLDOWN_SECONDS)

    def take_turn(self, person: str) -> int:
        """Counts one answer and returns 0, or returns the seconds until the person's next turn."""
        now = time.monotonic()
        since = now - limits.COOLDOWN_SECONDS
        recent = [moment for moment in self._answered.get(person) or () if moment > since]
        if len(recent) >= limits.ANSWERS_PER_COOLDOWN:
            return math.ceil(recent[0] - since)
        self._answered.put(person, [*recent, now])
        return 0

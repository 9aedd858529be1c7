import pytest

from bot.chat.wording import word_answer
from bot.web.page import render_answer
from kb.answer import Answer, Match, Verdict


@pytest.mark.parametrize("verdict", [Verdict.KNOWN, Verdict.SIMILAR])
@pytest.mark.parametrize("show", [lambda a: repr(word_answer(a)), lambda a: render_answer(a, "a log")])
def test_a_long_shot_is_not_shown_beside_a_better_match(verdict, show):
    matches = tuple(
        Match(f"https://github.com/acme/train/issues/{number}", "A crash", "acme/train", confidence)
        for number, confidence in enumerate([0.9, 0.3, 0.29], 1)
    )
    shown = show(Answer(verdict, matches=matches))
    assert [match.url in shown for match in matches] == [True, True, False]

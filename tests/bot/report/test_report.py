import json

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from kb.cli import main
from kb.store import Store
from kb.store.votes import record_vote
from tests.standins.tracker import REPO, comment, crash, day, history, index, issue, url_of

SHARDS = "KeyError: 'optimizer_shards'"
STEADY = "ValueError: batch of {} is not divisible by the world size"
RISING = "RuntimeError: the <script>alert(1)</script> kernel is not built for this device"


def report(*arguments):
    return CliRunner().invoke(main, ["report", *arguments])


def sections(*arguments):
    return json.loads(report("--json", *arguments).stdout)


def errors(rows):
    return [(row["error"].partition(":")[0], len(row["threads"])) for row in rows]


@pytest.fixture
def year(db):
    steady = [issue(n, "Batch", crash(STEADY.format(n), function="split")) for n in (30, 120, 210, 300, 350)]
    rising = [issue(n, "<b>Kernel</b>", crash(RISING, function="launch")) for n in (340, 351, 360)]
    index(db, [*history(), *steady, *rising, issue(200, "Again", crash(version="1.6.0"))], model="none")


def test_problems_fall_into_their_sections(year):
    found = sections()
    assert errors(found["frequent"]) == [("ValueError", 5), ("RuntimeError", 3), ("KeyError", 2)]
    assert errors(found["unfixed"]) == [("ValueError", 5), ("RuntimeError", 3)]
    assert errors(found["rising"]) == [("RuntimeError", 3)]
    assert errors(found["returned"]) == [("KeyError", 2)]
    assert found["rising"][0]["trend"] == [0] * 11 + [3]


@pytest.mark.parametrize(
    "later",
    [
        issue(200, "On an old release", crash(version="1.3.0")),
        issue(12, "Before the release", crash()),
        issue(200, "From other code", crash(function="merge_adapters")),
    ],
)
def test_what_the_fix_could_not_have_stopped_has_not_come_back(db, later):
    index(db, [*history(), later], model="none")
    found = sections()
    assert (errors(found["frequent"]), found["returned"]) == ([("KeyError", 2)], [])


def test_an_error_that_grows_with_the_project_is_not_rising(db):
    days = [1, 2, *range(300, 310)]
    index(db, [issue(n, "t", crash() if n % 2 else "A wish") for n in days], model="none")
    assert sections()["rising"] == []


def test_a_message_that_any_code_can_raise_is_parted_by_its_frames(db):
    places = ["load", "load", "save", "save"]
    threads = [
        issue(n, "t", crash("IndexError: list index out of range", function=f)) for n, f in enumerate(places)
    ]
    index(db, threads, model="none")
    assert errors(sections()["frequent"]) == [("IndexError", 2)] * 2


def test_a_repeat_in_the_comments_counts_once(db):
    index(db, [issue(1, "t", crash(), comment(crash(function="other"), 2, "passer-by"))], model="none")
    assert sections()["frequent"] == []


def test_answers_marked_wrong_are_listed_with_the_error_asked(db, year):
    with Store.open(db, write=True) as store:
        key = store.entry(url_of(3)).errors[0].key
        for voter, url, helpful in (
            ("a", url_of(30), False),
            ("b", url_of(30), False),
            ("a", url_of(3), True),
        ):
            record_vote(store, url, key, voter, helpful)
    wrong = {"url": url_of(30), "title": "Batch", "error": SHARDS, "wrong": 2, "helpful": 0}
    assert sections(REPO)["wrong_answers"] == [wrong]
    assert f"given for: {SHARDS}" in report().stdout


def test_the_page_stands_alone_and_keeps_text_as_text(year, tmp_path):
    assert report("--html", str(tmp_path / "page.html")).exit_code == 0
    page = BeautifulSoup((tmp_path / "page.html").read_text(encoding="utf-8"), "html.parser")
    assert page.select("script, link, img, [src], li b") == []
    assert page.select_one("#rising code").text == RISING
    assert page.select("#rising rect title")[-1].text == "2024-12: 3"


def test_threads_without_dates_are_counted_but_not_plotted(db, tmp_path):
    file = tmp_path / "export.jsonl"
    file.write_text("".join(json.dumps({"title": title, "body": crash()}) + "\n" for title in "ab"))
    CliRunner().invoke(main, ["index", "--model", "none", str(file)])
    assert [row["trend"] for row in sections()["frequent"]] == [[]]
    assert report("--html", str(tmp_path / "page.html")).exit_code == 0


def test_one_repository_can_be_picked(db, year):
    index(db, [issue(n, "t", crash(), repo="acme/other", closed_at=day(9)) for n in (1, 2)], model="none")
    assert errors(sections("acme/other")["frequent"]) == [("KeyError", 2)]


def test_an_empty_store_says_what_to_do():
    result = report()
    assert result.exit_code == 1 and "kb index" in result.stderr

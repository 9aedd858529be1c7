import json

import pytest

from kb.store import Store

URL = "https://github.com/acme/trainer/issues/7"
LOG = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 'rope'"


@pytest.fixture
def write(tmp_path):
    def write(*changes, name="t.jsonl"):
        records = (
            {"html_url": URL, "title": "Crash", "body": LOG, "comments": [], **change} for change in changes
        )
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return write


def test_indexing_twice_changes_nothing(kb, write, db):
    assert "1 added" in kb("index", write({})).stdout
    with Store.open() as store:
        assert store.entry(URL).errors[0].error.type == "KeyError"
    before = db.read_bytes()
    assert "0 added, 0 updated, 1 unchanged" in kb("index", write({})).stdout
    assert db.read_bytes() == before


def test_a_bad_record_is_named_the_rest_is_kept_and_the_status_says_so(kb, write, stored):
    path = write({}, {"title": 5}, {"html_url": URL + "0"})
    assert f'{path}:2: "title" is not text.' in kb("index", path, status=1).stderr
    assert len(stored()) == 2


def test_a_mistyped_file_name_does_not_go_to_github(kb, hub, write, db):
    assert (
        "no file or folder logs/threads.jsonl"
        in kb("index", write({}), "logs/threads.jsonl", status=1).stderr
    )
    assert hub.requests == []
    assert not db.exists()


def test_a_page_with_fewer_posts_says_so_and_leaves_the_fuller_copy(kb, write, stored, tmp_path):
    kb("index", write({"comments": ["Upgrade to 2.1."]}))
    (tmp_path / "page.txt").write_text(f"Crash #7\nDescription\n{LOG}")
    assert "fuller copy was kept" in kb("index", tmp_path / "page.txt", "--url", URL).stderr
    assert len(stored()[URL].posts) == 2


def test_an_edit_to_a_record_without_comments_is_taken(kb, write, stored):
    assert "only part" in kb("index", write({"comments": 3})).stderr
    kb("index", write({"comments": 3, "title": "Edited"}))
    assert stored()[URL].title == "Edited"


def test_an_older_copy_does_not_replace_a_later_one(kb, write, stored):
    later, older = (
        {"updated_at": "2025-02-01T00:00:00Z"},
        {"updated_at": "2025-01-01T00:00:00Z", "title": "Old"},
    )
    kb("index", write(later, older))
    kb("index", write(older))
    assert stored()[URL].title == "Crash"


def test_a_file_of_comments_joins_stored_issues_and_names_the_others(kb, write, stored, tmp_path):
    comments = tmp_path / "comments.json"
    comments.write_text(json.dumps([{"id": 1, "html_url": f"{URL}#issuecomment-1", "body": "Upgrade."}]))
    assert URL in kb("index", comments, status=1).stderr
    kb("index", write({"comments": 1}))
    kb("index", comments)
    assert stored()[URL].posts[1].body == "Upgrade."


@pytest.mark.parametrize("options", [("--url", "nonsense"), ("--repo", "trainer"), (".", "--url", URL)])
def test_options_that_cannot_be_meant_are_refused(kb, write, stored, options):
    kb("index", write({}), *options, status=2)
    assert stored() == {}


def test_reindex_derives_everything_again(kb, write):
    kb("index", write({}))
    with Store.open() as store:
        before = store.entry(URL)
        with store.writing():
            store.rows("UPDATE errors SET key = 'stale'")
    assert "1 thread derived again" in kb("reindex").stdout
    with Store.open() as store:
        assert store.entry(URL) == before

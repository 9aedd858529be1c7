import pytest

from kb import KbError, KnowledgeBase
from tests.samples import SCHEMA_FRAMES, SHARD_ERROR, SHARD_FRAMES, index, kb, thread, traceback, url_of

LOG = traceback(SHARD_ERROR, SHARD_FRAMES)
SHARDS = thread(1, LOG, "Solved by upgrading harbor to 1.4.0.")
PRIVATE = f'[[card]]\nerror = "{SHARD_ERROR}"\nfix = "Run 迁移 first."\n'


@pytest.fixture
def cards(tmp_path, monkeypatch):
    (tmp_path / "cards").mkdir()
    monkeypatch.setenv("KB_CARDS", str(tmp_path / "cards"))
    return tmp_path / "cards" / "team.toml"


def search(text=LOG):
    with KnowledgeBase(starter=False) as knowledge:
        return knowledge.search(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_card_adds_a_private_known_issue(cards, encoding):
    cards.write_text(PRIVATE, encoding=encoding, newline="\r\n")
    answer = search()
    assert (answer.verdict, answer.matches[0].fix.summary) == ("known", "Run 迁移 first.")
    assert answer.matches[0].url == "team.toml:1"


def test_a_card_replaces_a_fix_and_outlives_a_reindex(cards):
    index(SHARDS)
    cards.write_text(f'[[card]]\nurl = "{url_of(1)}#issuecomment-5"\nfix = "Use our own build."\n')
    assert kb("reindex").exit_code == 0
    [match] = search().matches
    assert (match.title, match.fix.summary) == (SHARDS.title, "Use our own build.")


def test_a_card_hides_a_thread_and_a_starter_card(cards):
    index(SHARDS)
    hidden = [url_of(1), url_of(806, "internlm/xtuner")]
    cards.write_text("".join(f'[[card]]\nurl = "{url}"\nhide = true\n' for url in hidden))
    assert search().verdict == "unknown"
    with KnowledgeBase() as knowledge:
        assert knowledge.search(traceback("KeyError: 'schema'", SCHEMA_FRAMES)).verdict != "known"


def test_an_edit_is_picked_up_with_no_restart(cards):
    cards.write_text(PRIVATE)
    with KnowledgeBase(starter=False) as knowledge:
        knowledge.search(LOG)
        cards.write_text(PRIVATE.replace("first", "twice"))
        assert knowledge.search(LOG).matches[0].fix.summary == "Run 迁移 twice."


def test_a_faulty_card_costs_only_itself(cards):
    cards.write_text(PRIVATE + '[[card]]\nerorr = "x"\n')
    answer = search()
    assert answer.verdict == "known"
    assert "kb cards check" in answer.notice


def test_a_mistyped_folder_is_an_error(tmp_path):
    with pytest.raises(KbError, match="does not exist"):
        KnowledgeBase(cards=tmp_path / "crads")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('[[card]]\nerorr = "x"', "5: `erorr` is not a key of a card; did you mean `error`?"),
        ('[[card]]\nerror = "x"\nfix = "y"\nstanding = "sure"', "7: `standing` is one of reporter,"),
        ('[[card]]\nerror = "x"\nfix = "y"\nfixed_in = 2.20', "7: `fixed_in` is text in quotes"),
        ('[[card]]\nerror = "x"\nfix = "y"\npin = "1.2"', "7: `pin` needs a `package`"),
        ('[[card]]\nerror = "x"\nframes = ["main"]', "6: `frames` is a list such as"),
        ('[[card]]\nerror = "x"\nfix = "y"\ndate = "03/04/2025"', "7: `date` is a day such as"),
        ("[[card]]\nhide = true", "5: `hide` needs the `url`"),
        ('[[card]]\ntitle = "Only a title"', "4: a card needs an `error`"),
        ('[[card]]\nerror = "RuntimeError: Engine core initialization failed."', "5: `error` only says"),
        ("[[card]]\nerror = no quotes", "5: not valid TOML"),
        ('[[cards]]\nerror = "x"', "4: each card starts with a line [[card]]"),
        ("x = " + "[" * 5000, "4: not valid TOML"),
    ],
    ids=range(12),
)
def test_check_names_the_file_and_line(cards, lines, expected):
    cards.write_text(f"{PRIVATE}{lines}\n")
    done = kb("cards", "check")
    assert done.exit_code == 1
    assert done.stdout.startswith(f"{cards}:{expected}")


def test_a_card_for_one_cause_is_known_only_where_the_log_shows_it(cards):
    cards.write_text(f'{PRIVATE}signs = ["RTX 5090", "sm_120"]\n')
    assert search(f"GPU 0: Tesla T4\n{LOG}").verdict == "similar"
    assert search(f"GPU 0: GeForce rtx 5090\n{LOG}").verdict == "known"
    cards.write_text(f"{PRIVATE}rare_cause = true\n")
    assert search().verdict == "similar"

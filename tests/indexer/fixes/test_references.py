import pytest

HOME = "https://github.com/acme/trainer/issues/"
OTHER = "https://github.com/other/lib/issues/3"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("Duplicate of #12", HOME + "12"),
        ("Closing in favor of #12.", HOME + "12"),
        ("Duplicate of:\n- #12", HOME + "12"),
        ("See #12", HOME + "12"),
        ("#12", HOME + "12"),
        ("Same as other/lib#3", OTHER),
        (f"The workaround is in [this comment]({OTHER}#issuecomment-9).", OTHER),
        ("参考#12", HOME + "12"),
        ("和 #12 重复了", HOME + "12"),
        (f"请看 {OTHER}，里面有办法", OTHER),
    ],
)
def test_a_thread_said_to_hold_the_answer(read, text, url):
    assert read(("maintainer", text)).refers_to == (url,)


@pytest.mark.parametrize(
    "text",
    [
        "Maybe related: #12",
        "Related:\n- #12",
        "Please share your logs. See #12.",
        "This is not a duplicate of #12.",
        "This was introduced in #12.",
        "I opened #12 for the docs.",
        "Please share a minimal example, see #12.",
        "Fixed by #12",
        "See https://github.com/acme/trainer/pull/12",
        "See https://acme.test/a/b/issues/12",
        "Duplicate of #7",
        "> Duplicate of #12\n\nWhy?",
        "See this:\n```\n#12 0x7f00 in main\n```",
        "和 #12 不一样",
    ],
)
def test_a_mention_is_not_a_reference(read, text):
    assert read(("maintainer", text)).refers_to == ()


@pytest.mark.parametrize("reply", ["No, this is not a duplicate.", "That didn't help."])
def test_a_refuted_reference_is_dropped(read, reply):
    assert read(("other", "Duplicate of #12"), ("reporter", reply)).refers_to == ()


def test_what_a_report_cites_did_not_help(read):
    assert read(report="It crashes, see #12 for the same trace.").refers_to == ()


def test_likeliest_first(read):
    entry = read(("other", "See #11"), ("maintainer", "Duplicate of #12"), duplicate_of=OTHER + "/")
    assert entry.refers_to == (OTHER, HOME + "12", HOME + "11")

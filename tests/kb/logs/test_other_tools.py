import json
import textwrap

import pytest

from kb.logs import read_log

MESSAGE = "Target modules q_proj not found in the base model. Please check the target modules and try again."
LINES = [
    "Traceback (most recent call last):",
    '  File "/opt/v/lib/python3.12/site-packages/peft/utils/save_and_load.py", line 311, in load_shard',
    "    out = reader.get(name)",
    f"ValueError: {MESSAGE}",
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"textPayload": line, "labels": {"pod": "a"}} for line in LINES], indent=2),
        "\n".join(part for line in LINES for part in textwrap.wrap(line, 60)),
        " ".join(f"2025-03-01T10:00:01 app[web.1]: {line}" for line in LINES),
        "ERROR task failed: " + repr([line + "\n" for line in LINES]),
        json.dumps({"outputs": [{"text": [line + "\n" for line in LINES]}]}, indent=1),
    ],
    ids=["indented export", "wrapped at a hyphen", "Heroku, flattened", "list of lines", "notebook file"],
)
def test_the_message_and_the_frame_survive(text):
    cause = read_log(text).cause
    assert (cause.message, cause.frames[-1].function) == (MESSAGE, "load_shard")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/usr/bin/python: No module named vllm", "No module named vllm"),
        ("malloc(): corrupted top size\nAborted (core dumped)", "malloc(): corrupted top size"),
        ("zsh: killed     python train.py", "killed"),
        ("Killed: 9", "Killed: 9"),
        (
            "FAILED: a.cu.o\nnvcc error   : 'ptxas' died due to signal 11\nninja: build stopped: failed.",
            "nvcc error   : 'ptxas' died due to signal 11",
        ),
        ("LINK : fatal error LNK1181: no 'aio.lib'", "fatal error LNK1181: no 'aio.lib'"),
        ("(raylet) node_manager.cc:123: Check failed: _s.ok()", "Check failed: _s.ok()"),
        ("bash: ./a.sh: /bin/bash^M: bad interpreter: No such file", "bad interpreter: No such file"),
    ],
)
def test_failures_with_no_traceback(text, message):
    assert read_log(text).cause.message == message


@pytest.mark.parametrize(
    "notice",
    [
        "make[1]: *** [Makefile:3: train] Error 1",
        "ninja: build stopped: subcommand failed.",
        "Terminated",
        "The kernel appears to have died. It will restart automatically.",
        "chat-0   0/1   CrashLoopBackOff   4   3m",
        "mpirun detected that one or more processes exited with non-zero status, thus causing",
    ],
)
def test_a_notice_of_a_death_is_never_the_cause(notice):
    assert read_log(notice).outcome == "cause_missing"
    assert read_log("\n".join([*LINES, "", notice])).cause.message == MESSAGE


@pytest.mark.parametrize(("outermost", "cause"), [("fetch", "ValueError"), ("<module>", "TimeoutError")])
def test_a_traceback_under_a_warning_is_harmless_only_if_it_was_caught(outermost, cause):
    lines = [
        "WARNING:hub:Download failed, retrying",
        LINES[0],
        f'  File "hub.py", line 4, in {outermost}',
        "TimeoutError: timed out",
        "INFO:hub:Download done",
        *LINES,
    ]
    assert read_log("\n".join(lines)).cause.type == cause


@pytest.mark.parametrize(
    "after",
    [
        "INFO:root:Shutting down",
        "+" + "-" * 36,
        '"""  The above exception was the direct cause of the following',
    ],
)
def test_what_follows_a_flattened_traceback_stays_out_of_its_message(after):
    assert read_log(" ".join([*LINES, after])).cause.message == MESSAGE

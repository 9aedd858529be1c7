import pytest

from kb.logs import read_log

HEALTHY = "".join(f"2025-01-02 10:00:0{step} INFO step {step} loss 2.1\n" for step in range(6))
COMPLAINTS = [
    "bash: ./run.sh: Permission denied",
    "cp: cannot create regular file 'a.bin': Disk quota exceeded",
    "make: *** No rule to make target 'all'.  Stop.",
    "E: Unable to locate package libaio-dev",
    "ssh: connect to host node2 port 22: Connection refused",
    "load.sh: 加载失败",
]


@pytest.mark.parametrize("after", ["", "\n\n", "\n(base) ann@gpu1:~/job$ "])
@pytest.mark.parametrize("complaint", COMPLAINTS)
def test_a_log_that_ends_on_a_complaint_failed(complaint, after):
    cause = read_log(HEALTHY + complaint + after).cause
    assert (cause.message, cause.line) == (complaint, 7)


@pytest.mark.parametrize("complaint", COMPLAINTS)
def test_a_complaint_that_the_job_outlived_is_no_failure(complaint):
    assert read_log(f"{HEALTHY}{complaint}\n{HEALTHY}").outcome == "no_error"


@pytest.mark.parametrize(
    "last",
    [
        "Done: 120 requests, 0 failed",
        "Failed requests: 0",
        "mean absolute error: 0.031",
        "word error rate 7.2%",
        "Finished without error",
        "Saved to runs/failed/error.log",
        "2025-01-02 10:00:09 WARNING could not reach the dashboard",
        "2025-01-02 10:00:09 INFO the cache was not found, so it was built",
        "Config file not found, using default settings",
        "Unable to register cuFFT factory: one has already been registered",
        "{'loss': 0.2, 'text': 'I cannot help with that'}",
    ],
)
def test_a_calm_last_line_is_no_failure(last):
    assert read_log(HEALTHY + last).outcome == "no_error"


def test_a_question_is_not_taken_for_a_complaint():
    assert read_log("Why is my model unable to use both GPUs").outcome == "prose"

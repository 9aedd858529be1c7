"""The things that happen to a log on its way into a paste. Each takes and gives lines."""

import csv
import html
import io
import json
import re
import textwrap


def _clock(rng):
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"


def _prefixed(make):
    def shape(lines, rng):
        writer = rng.randrange(1, 9)
        return [make(rng, writer) + line for line in lines]

    return shape


# In the order in which they stack: a later one stands further left.
PREFIXES = {
    "rank": _prefixed(lambda rng, n: f"[rank{n}]: "),
    "vllm": _prefixed(lambda rng, n: f"ERROR 03-14 {_clock(rng)} [core.py:{n}96] "),
    "glog": _prefixed(lambda rng, n: f"E0211 {_clock(rng)}.118000 {n}140 torch/_guards.py:283] [0/0] "),
    "worker": _prefixed(lambda rng, n: f"(VllmWorker rank={n} pid=44{n}) "),
    "ray": _prefixed(lambda rng, n: f"\x1b[36m(TaskRunner pid={n}12, ip=192.0.2.{n})\x1b[0m "),
    "logging": _prefixed(lambda rng, n: f"2025-10-12 {_clock(rng)},{rng.randrange(100, 999)} - INFO - "),
    "loguru": _prefixed(lambda rng, n: f"2025-10-12 {_clock(rng)}.120 | ERROR    | job.run:main:{n}1 - "),
    "srun": _prefixed(lambda rng, n: f"{n}: "),
    "mpi": _prefixed(lambda rng, n: f"[1,{n}]<stderr>:"),
    "timestamps": _prefixed(lambda rng, n: f"2026-01-28T{_clock(rng)}.{rng.randrange(10**8, 10**9)}Z "),
    "compose": _prefixed(lambda rng, n: f"trainer-{n}  | "),
    "kubectl": _prefixed(lambda rng, n: f"[pod/chat-6d9f7c-k2x{n}w/server] "),
    "journald": _prefixed(lambda rng, n: f"Aug 05 {_clock(rng)} gannet python[22{n}]: "),
}
unknown_prefix = _prefixed(lambda rng, n: f"{rng.randrange(999)}.{rng.randrange(9)}s @ job{n} >> ")


def coloured(lines, rng):
    escape = rng.choice(["\x1b", "#033", "^[", "\\x1b", ""])
    return [f"{escape}[1;{rng.randrange(31, 37)}m{line}{escape}[0m" for line in lines]


def crlf(lines, rng):
    return [line + "\r" for line in lines]


def quoted(lines, rng):
    mark = "> " * rng.randint(1, 3)
    return [mark + line for line in lines]


def fenced(lines, rng):
    return ["It worked last week, and now I get this:", "", "```text", *lines, "```", "", "Any idea why?"]


def indented(lines, rng):
    return ["    " + line for line in lines]


def double_spaced(lines, rng):
    return [part for line in lines for part in (line, "")]


def padded(lines, rng):
    return [line.ljust(180) for line in lines]


def html_escaped(lines, rng):
    return [html.escape(line) for line in lines]


def markdown_eaten(lines, rng):
    eaten = (re.sub(r"<\w+>", "", line.strip()).replace("__init__", "init") for line in lines)
    return [re.sub(r" {2,}", " ", re.sub(r"\[(rank\d)\]", r"\1", line)) for line in eaten]


def flattened(lines, rng):
    return [" ".join(line.strip() for line in lines)]


def hard_wrapped(lines, rng):
    width = rng.choice([72, 80, 100, 120])
    return [line[start : start + width] for line in lines for start in range(0, len(line) or 1, width)]


def word_wrapped(lines, rng):
    width = rng.choice([76, 100, 120])
    options = {"break_long_words": False, "break_on_hyphens": False}
    return [part for line in lines for part in textwrap.wrap(line, width, **options) or [""]]


def json_lines(lines, rng):
    return [json.dumps({"log": line + "\n", "stream": "stderr", "time": _clock(rng)}) for line in lines]


def json_record(lines, rng):
    return [json.dumps({"level": "error", "msg": "job failed", "exception": "\n".join(lines)})]


def csv_rows(lines, rng):
    rows = io.StringIO()
    writer = csv.writer(rows, lineterminator="\n")
    writer.writerows([("timestamp", "message"), *((1757001200410 + n, line) for n, line in enumerate(lines))])
    return rows.getvalue().split("\n")


NOISE = [
    "INFO 03-14 09:12:01 [loader.py:458] Loading weights took 1.74 seconds",
    "WARNING 03-14 09:12:02 [config.py:88] Casting torch.bfloat16 to torch.float16.",
    "{'loss': 1.2041, 'grad_norm': 0.91, 'epoch': 0.42}",
    " 37%|███▋      | 148/400 [08:26<14:22,  3.42s/it]",
    "node7:3301:3301 [0] NCCL INFO Failed to open libibverbs.so[.1]",
    'INFO:     192.0.2.8:51514 - "POST /v1/completions HTTP/1.1" 200 OK',
    "[2025-02-17 03:22:10,441] [INFO] [utils.py:781:see_memory_usage] Before initializing optimizer states",
    "WARNING 03-14 09:12:03 [_custom_ops.py:21] Failed to import from vllm._C with ImportError('no libcuda')",
]


def surrounded(lines, rng):
    return [*rng.choices(NOISE, k=rng.randrange(30)), *lines, *rng.choices(NOISE, k=rng.randrange(30))]


def interrupted(lines, rng):
    return [part for line in lines for part in (line, *rng.choices(NOISE, k=rng.random() < 0.3))]

import pytest

from kb.logs import read_log

CASES = {
    "older IPython, as in Colab": (
        """\
KeyError                                  Traceback (most recent call last)
<ipython-input-4-71c43cf3ec21> in <cell line: 2>()
----> 2 rows = load("notes")

1 frames
[/usr/local/lib/python3.10/dist-packages/datasets/load.py](https://localhost:8080/#) in load(path, name)
     10     except ValueError: pass
---> 11     return table[path]

KeyError: 'notes'""",
        "KeyError: 'notes'",
        ["<cell>:<module>", "datasets/load.py:load"],
    ),
    "pytest, long style": (
        """\
_________________________ test_width _________________________

    def test_width():
>       assert width() == 3
E       assert 2 == 3

tests/test_model.py:8: AssertionError""",
        "AssertionError: assert 2 == 3",
        ["test_model.py:test_width"],
    ),
    "pytest, summary alone": (
        "FAILED tests/test_model.py::test_width - ValueError: too wide",
        "ValueError: too wide",
        [],
    ),
    "rich box with locals and a wrapped message": (
        """\
╭────────── Traceback (most recent call last) ───────────╮
│ /env/lib/python3.10/site-packages/peft/model.py:41 in  │
│ load_adapter                                           │
│                                                        │
│ ❱ 41 │   raise ValueError(problem)                     │
│ ╭──────────── locals ─────────────╮                    │
│ │ last = "KeyError: 'not this'"   │                    │
│ ╰─────────────────────────────────╯                    │
╰────────────────────────────────────────────────────────╯
ValueError: Target modules were not found in the base
model.""",
        "ValueError: Target modules were not found in the base model.",
        ["peft/model.py:load_adapter"],
    ),
    "rich box in ASCII": (
        """\
+------- Traceback (most recent call last) -------+
| C:\\env\\Lib\\site-packages\\peft\\io.py:41 in load  |
| > 41 |   raise ValueError(problem)              |
+-------------------------------------------------+
ValueError: no adapter""",
        "ValueError: no adapter",
        ["peft/io.py:load"],
    ),
    "logfmt": (
        r'err="Traceback (most recent call last):\n  File \"w.py\", line 2, in go\nKeyError: 3" a=1',
        "KeyError: 3",
        ["w.py:go"],
    ),
    "JSON array": (
        '[{"message": "  File \\"w.py\\", line 2, in go"},\n {"message": "KeyError: \\"a\\""}]',
        'KeyError: "a"',
        ["w.py:go"],
    ),
    "CSV cell of several lines": (
        '1757001200410,"  File ""w.py"", line 2, in go\nKeyError: ""a"""\n1757001200411,done',
        'KeyError: "a"',
        ["w.py:go"],
    ),
    "PowerShell": (
        """\
python : Traceback (most recent call last):
At line:1 char:1
+ python train.py 2>&1 > log.txt
+ ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
    + CategoryInfo  : (Traceback (most recent call last)::String) [], RemoteException
    + FullyQualifiedErrorId : NativeCommandError

  File "train.py", line 1, in <module>
    import triton
ModuleNotFoundError: No module named 'triton'""",
        "ModuleNotFoundError: No module named 'triton'",
        ["train.py:<module>"],
    ),
    "source line that lost its indentation": (
        'File "a.py", line 4, in run\nctypes.CDLL(path)\nOSError: no such library',
        "OSError: no such library",
        ["a.py:run"],
    ),
    "syntax error": (
        '  File "train.py", line 4\n    def f(:\n          ^\nSyntaxError: invalid syntax',
        "SyntaxError: invalid syntax",
        ["train.py:<module>"],
    ),
    "class with no telling name": (
        '  File "a.py", line 4, in run\n    sock.recv(1)\nsocket.timeout: timed out',
        "timeout: timed out",
        ["a.py:run"],
    ),
    "message that starts on the next line": (
        '  File "a.py", line 4, in run\nRuntimeError: \nThe detected CUDA version mismatches.',
        "RuntimeError: The detected CUDA version mismatches.",
        ["a.py:run"],
    ),
    "traceback inside a repr": (
        r"""OSError: 'Traceback (most recent call last):\n  File "w.py", line 2, in go\nKeyError: 3\n'""",
        "KeyError: 3",
        ["w.py:go"],
    ),
    "torch.compile's backend": (
        '  File "a.py", line 4, in run\n'
        "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nOutOfResources: shared memory",
        "OutOfResources: shared memory",
        ["a.py:run"],
    ),
    "Ray's mixed workers": (
        '(W pid=1)   File "a.py", line 4, in run\n(W pid=2) KeyError: 3 [repeated 7x across cluster]',
        "KeyError: 3",
        ["a.py:run"],
    ),
    "uv's chain": (
        "error: Failed to spawn: `pytest`\n  Caused by: No such file or directory (os error 2)\nWhy?",
        "Failed to spawn: `pytest`: No such file or directory (os error 2)",
        [],
    ),
    "uv's tree, in docker build": (
        "0.525   × No solution found when resolving dependencies:\n"
        "0.525   ╰─▶ Because there is no version of\n0.525       torch==9, it is unsatisfiable.\n0.526 \n"
        "0.526       hint: Try another index.",
        "No solution found when resolving dependencies: "
        "Because there is no version of torch==9, it is unsatisfiable.",
        [],
    ),
    "Rust panic": (
        "thread 'main' panicked at crates/uv-resolver/src/lock.rs:12:5:\nno entry found for key\nnote: x",
        "no entry found for key",
        ["uv-resolver/src/lock.rs:panic"],
    ),
    "CMake": (
        "CMake Error at CMakeLists.txt:14 (project):\n  No CMAKE_CXX_COMPILER could be found.\n",
        "CMake Error at CMakeLists.txt:14 (project): No CMAKE_CXX_COMPILER could be found.",
        [],
    ),
    "an API's reply": (
        '{"object":"error","message":"The model `m` does not exist.","code":404}',
        "The model `m` does not exist.",
        [],
    ),
    "quoted in a question": (
        "Why do I get `KeyError: 'schema'` on the second node?",
        "KeyError: 'schema'",
        [],
    ),
    "with a remark in Chinese": ("KeyError: 'schema'，从节点无法启动", "KeyError: 'schema'", []),
    "message in Chinese": (
        "ImportError: DLL load failed: 找不到指定的模块",
        "ImportError: DLL load failed: 找不到指定的模块",
        [],
    ),
}


@pytest.mark.parametrize(("text", "headline", "frames"), CASES.values(), ids=CASES)
def test_a_format_is_read(text, headline, frames):
    cause = read_log(text).cause
    assert cause.headline == headline
    assert [f"{frame.file}:{frame.function}" for frame in cause.frames] == frames

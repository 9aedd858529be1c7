import pytest

from kb.logs import Frame, read_log


def frames_of(*lines):
    return read_log("\n".join([*lines, "ValueError: no"])).cause.frames


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("/opt/venv/lib/python3.12/site-packages/vllm/config.py", "vllm/config.py"),
        ("/usr/lib/python3/dist-packages/vllm-0.5-py3.10.egg/vllm/config.py", "vllm/config.py"),
        ("/workspace/vllm/vllm/config.py", "vllm/config.py"),
        ("/vllm-workspace/vllm/vllm/v1/engine/core.py", "vllm/v1/engine/core.py"),
        (
            "/srv/fork/vllm/model_executor/models/transformers/base.py",
            "vllm/model_executor/models/transformers/base.py",
        ),
        ("/code/vllm/vllm-ascend/vllm_ascend/worker.py", "vllm_ascend/worker.py"),
        ("/sgl-workspace/sglang/python/sglang/srt/server.py", "sglang/srt/server.py"),
        ("/home/ana/LLaMA-Factory/src/llamafactory/cli.py", "llamafactory/cli.py"),
        ("/home/ana/some-tool/src/some_tool/run.py", "some_tool/run.py"),
        ("D:\\envs\\llm\\Lib\\site-packages\\torch\\cuda\\__init__.py", "torch/cuda/__init__.py"),
        ("/opt/venv/lib/python3.12/site-packages/torch/cuda/init.py", "torch/cuda/__init__.py"),
        ("/usr/lib/python3.11/multiprocessing/process.py", "multiprocessing/process.py"),
        ("C:\\Python311\\Lib\\multiprocessing\\process.py", "multiprocessing/process.py"),
        (
            "/root/.cache/modules/transformers_modules/org/m/c1798d/modeling_m.py",
            "transformers_modules/modeling_m.py",
        ),
    ],
)
def test_a_library_file_is_named_from_its_package(path, file):
    assert frames_of(f'File "{path}", line 3, in run') == (Frame(file, "run"),)


@pytest.mark.parametrize(
    "path",
    [
        "train.py",
        "/home/ana/ana/train.py",
        "/app/app/train.py",
        "/home/ana/datasets/clean/train.py",
        "/home/ana/vllm/train.py",
        "/workspace/vllm/examples/offline/train.py",
        "D:\\模型 训练\\train.py",
    ],
)
def test_a_script_is_named_alone(path):
    assert frames_of(f'File "{path}", line 3, in run') == (Frame("train.py", "run", in_library=False),)


def test_the_source_line_is_kept_without_its_markers():
    (frame,) = frames_of('  File "a.py", line 3, in run', "    rows[0] = 1", "    ~~~~^^^")
    assert frame.code == "rows[0] = 1"


def test_a_comprehension_reads_as_in_newer_pythons():
    outer, inner = '  File "a.py", line 3, in run', '  File "a.py", line 3, in <listcomp>'
    assert frames_of(outer, inner) == frames_of(outer)


@pytest.mark.parametrize(("code", "function"), [("import triton", "<module>"), ("kernel[grid](", "<lambda>")])
def test_a_name_that_markdown_ate_is_told_from_the_caller(code, function):
    frames = frames_of('File "a.py", line 3, in run', code, 'File "b.py", line 3, in')
    assert frames[-1].function == function


def test_only_the_innermost_frames_of_a_deep_traceback_are_kept():
    frames = frames_of(*(f'  File "a.py", line 3, in call_{depth}' for depth in range(500)))
    assert (len(frames), frames[-1].function) == (100, "call_499")

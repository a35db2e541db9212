"""Tracebacks as people have them, and the wordings of their errors."""

import json

import pytest

from devicefix.crash.errors import read_error
from devicefix.crash.layout import describe_layout
from devicefix.crash.tracebacks import CELL, read_log

SAME = "Expected all tensors to be on the same device, but "
ERROR = f"RuntimeError: {SAME}found at least two devices, cuda:0 and cpu!"
OUTER = '  File "/job/train.py", line 9, in <module>\n    step(x)\n'
INNER = '  File "/job/net.py", line 4, in step\n    return x + bias\n'
START = "Traceback (most recent call last):\n"
PLAIN = f"{START}{OUTER}{INNER}{ERROR}\n"
WANTED = [("train.py", 9, "step(x)"), ("net.py", 4, "return x + bias")]


def prefixed(prefix, text=PLAIN):
    return "".join(f"{prefix.format(n)}{line}\n" for n, line in enumerate(text.splitlines(), 7))


def interleaved(*texts):
    return "".join(
        f"{line}\n" for lines in zip(*map(str.splitlines, texts), strict=True) for line in lines
    )


FORMS = {
    "plain": PLAIN,
    "fenced, with words around it": f"I get this:\n```python\n{PLAIN}```\nAny idea?\n",
    "quoted": prefixed("> "),
    "without indentation": "\n".join(line.strip() for line in PLAIN.splitlines()),
    "windows": PLAIN.replace("/job/", "C:\\Users\\me\\job\\").replace("\n", "\r\n"),
    "coloured": PLAIN.replace("File ", "File \x1b[35m").replace(
        ", line ", "\x1b[0m, line \x1b[35m"
    ),
    "timestamps": prefixed("2025-03-01 12:00:{:02d},120 ERROR "),
    "slurm": prefixed("3: "),
    "ranks": interleaved(prefixed("[rank0]: "), prefixed("[rank1]: ")),
    "ray": prefixed("\x1b[36m(Worker pid=41)\x1b[0m "),
    "after a progress bar": f" 10%|#  | 1/10\r 20%|## | 2/10{PLAIN}",
    "a JSON record": json.dumps({"level": "error", "exception": PLAIN}),
    "wrapped": PLAIN.replace("on the same", "on the\nsame"),
    "followed by a launcher's error": f"{PLAIN}{START}{OUTER}ChildFailedError: \n",
    "the cause of another": f"{PLAIN}\nThe above exception was the direct cause of the following "
    f"exception:\n\n{START}{OUTER}KeyError: 1\n",
    "passed on by a pool": f"{START}{INNER}{ERROR}\n\nThe above exception was the direct cause of "
    f"the following exception:\n\n{START}{OUTER}{ERROR}\n",
    "a replica's": f"{START}{OUTER}RuntimeError: Caught RuntimeError in replica 1 on device 1.\n"
    f"Original {START}{INNER}{ERROR}\n",
    "ipython 8": f"""
RuntimeError                              Traceback (most recent call last)
File ~/job/train.py:9
      8 x = load()
----> 9 step(x)

File ~/job/net.py:4, in Net.step(self, x)
      3 def step(x):
----> 4     return x + bias

{ERROR}""",
    "colab": f"""
[/content/train.py](https://localhost:8080/#) in <cell line: 9>()
----> 9 step(x)

3 frames
/content/net.py in step(x)
      3 def step(x):
----> 4     return x + bias
      5

{ERROR}""",
    "pytest": f"""
___________ test_step ___________

    def test_step():
>       step(x)

tests/train.py:9:
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _

    def step(x):
>       return x + bias
E       {ERROR}

net.py:4: RuntimeError
FAILED tests/train.py::test_step - {ERROR}""",
    "pytest, short": f"""
tests/train.py:9: in test_step
    step(x)
net.py:4: in step
    return x + bias
E   {ERROR}""",
    "rich": f"""
╭──────── Traceback (most recent call last) ────────╮
│ /job/train.py:9 in <module>                       │
│                                                   │
│    8 x = load()                                   │
│ ❱  9 step(x)                                      │
│                                                   │
│ /a/very/long/folder/that/fills/the/whole/line/n   │
│ et.py:4 in step                                   │
│                                                   │
│ ❱  4 │   return x + bias                          │
╰───────────────────────────────────────────────────╯
{ERROR[:50]}
{ERROR[50:]}""".replace("the sam\ne", "the\nsame"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_crash(text):
    (crash,) = read_log(text.encode()).crashes
    assert [(f.path.rpartition("/")[2], f.line, f.code) for f in crash.frames] == WANTED
    assert crash.error.devices == ("cuda:0", "cpu")


def test_utf_16_and_a_long_log_are_read():
    noise = "step 1 loss 0.3 MeanError 0.1\n" * 60_000
    for data in (PLAIN.encode("utf-16"), f"{noise}{PLAIN}{noise}".encode()):
        (crash,) = read_log(data).crashes
        assert [frame.line for frame in crash.frames] == [9, 4]


def test_carets_mark_the_operation_behind_a_prefix():
    text = prefixed("[rank1]: ", f"{START}{INNER}           ~~^~~~~~\n{ERROR}\n")
    (frame,) = read_log(text.encode()).crashes[0].frames
    assert frame.code[slice(*frame.marked)] == "x + bias"


@pytest.mark.parametrize(
    "head",
    ["Cell In[3], line 2", "Input In [3], in <cell line: 2>()", "<ipython-input-3-ab> in <module>"],
)
def test_a_cell_is_known_as_one(head):
    (frame,) = read_log(f"{head}\n----> 2 a + b\n\n{ERROR}".encode()).crashes[0].frames
    assert (frame.path, frame.line, frame.code) == (CELL, 2, "a + b")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            f"{SAME}found at least two devices, cuda:0 and cpu! (when checking argument for "
            "argument mat1 in method wrapper_CUDA_addmm)",
            ("mismatch", "addmm", "input", "cpu"),
        ),
        (
            f"{SAME}found at least two devices, cpu and cuda:0! (when checking arugment for "
            "argument index in method wrapper__index_select)",
            ("mismatch", "index_select", "index", "cuda:0"),
        ),
        (
            f"{SAME}got tensors is on cuda:0, different from other tensors on cpu (when checking "
            "argument in method wrapper_CUDA_cat)",
            ("mismatch", "cat", "first", "cpu"),
        ),
        (
            "Input type (torch.cuda.FloatTensor) and weight type (torch.FloatTensor) should be",
            ("mismatch", "convolution", "input", "cuda"),
        ),
        (
            "Input type (MPSFloatType) and weight type (torch.FloatTensor) should be the same",
            ("mismatch", "convolution", "input", "mps"),
        ),
        ("Placeholder storage has not been allocated on MPS device!", ("mismatch", "", None, "")),
        ("Cannot copy out of meta tensor; no data!", ("meta", "", None, "")),
        (f"{SAME}found at least two devices, meta and cuda:0!", ("meta", "", None, "")),
        ("Tensors must be CUDA and dense", ("collective", "", None, "")),
        ("You can't move a model that has some modules offloaded", ("refused-move", "", None, "")),
        ("The 8-bit model is placed and cannot be moved.", ("refused-move", "", None, "")),
        ("RuntimeError: ids are on cpu, but the device is cuda:0", ("mismatch", "", None, "")),
        ("Input type (torch.cuda.HalfTensor) and weight type (torch.cuda.FloatTensor)", None),
        ("Input type (c10::Half) and bias type (float) should be the same", None),
        ("RuntimeError: CUDA error: device-side assert triggered", None),
        ("RuntimeError: Expected one of cpu, cuda device type at start of device string", None),
        ("OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", None),
    ],
)
def test_wordings(text, wanted):
    error = read_error(text)
    assert (error and (error.kind, error.operator, error.role, error.role_device)) == wanted


def test_a_layout_folds_its_runs_of_layers():
    placement = {"embed": 0, **{f"layers.{n}": n // 3 for n in range(6)}, "head": "cpu"}
    assert describe_layout(placement) == (
        "cuda:0: embed, layers.0-2",
        "cuda:1: layers.3-5",
        "cpu (offloaded): head",
    )

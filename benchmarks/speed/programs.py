"""Made-up projects of any size, each with faults to fix."""

from __future__ import annotations

Files = dict[str, str]

_HEADER = "import torch\nfrom torch import nn\n"
_MODULE = """

class Block{n}(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.inner = nn.Linear(width, width)

    def forward(self, x):
        hidden = self.inner(x)
        offsets = torch.arange(hidden.size(-1))
        return hidden + offsets
"""
_LOADER = """\
from transformers import AutoModelForCausalLM


def load(name):
    return AutoModelForCausalLM.from_pretrained(name, device_map="auto")
"""
_USER = """

def serve(name):
    model = load(name)
    model.to("cuda:0")
    return model
"""
_LONG_FORWARD = """

class Deep(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.inner = nn.Linear(width, width)

    def forward(self, x, flags):
        h0 = self.inner(x) + torch.ones(x.size(-1))
"""
_SOUND_STEP = """\
        h{next} = self.inner(h{n}) * 2
        if flags[{n}]:
            h{next} = h{next} + torch.ones(x.size(-1), device=x.device)
"""
_FAULTY_STEP = "        h{next} = self.inner(h{n}) + torch.ones(x.size(-1))\n"


def small_file() -> Files:
    return {"small.py": _HEADER + _MODULE.format(n=0)}


def many_files(count: int) -> Files:
    text = _HEADER + "from loader import load\n" + _USER
    return {"loader.py": _LOADER} | {
        f"part_{n}.py": text + _MODULE.format(n=n) for n in range(count)
    }


def long_file(classes: int) -> Files:
    return {"long.py": _HEADER + "".join(_MODULE.format(n=n) for n in range(classes))}


def long_function(steps: int) -> Files:
    return _forward(_SOUND_STEP, steps)


def many_fixes(count: int) -> Files:
    return _forward(_FAULTY_STEP, count)


def _forward(step: str, count: int) -> Files:
    body = "".join(step.format(n=n, next=n + 1) for n in range(count))
    return {"deep.py": f"{_HEADER}{_LONG_FORWARD}{body}        return h{count}\n"}

"""A quick look at source text, for words without which no tensor gets to a GPU.

A word too many costs time, and one too few may cost a finding: in doubt, add it.
"""

from __future__ import annotations

import re

from ...knowledge.operations import TENSOR_ONLY

_DOCSTRING = re.compile(r'"""[^"]*(?:"(?!"")[^"]*)*"""')
_COMMENT = re.compile(r"""#[^\n"']*\n""")  # with a quote, the `#` might be in a string
_QUOTED_NAME = re.compile(r'"[A-Z]\w*"')
_SEPARATORS = b"()[]{},.:;=+-*/%&|^~<>!@\"'#\\"
_BLANKS = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))

_DEVICE_PARTS = (
    *("device", "cuda", "gpu", "offload", "dispatch"),
    *("accelerat", "fabric", "dataparallel", "trainer"),
)  # matched in any case, also inside longer names
_DEVICE_WORDS = frozenset({"dev", "mps", "xpu", "npu"})

_TENSOR_WORDS = frozenset({"torch", "torchvision", "timm", "Tensor", "pt", "set_seed"}).union(
    ("logits", "log_probs", "scores", "hidden", "hidden_states", "embeds", "latents", "feats")
)
# Data code shows that a helper gets CPU tensors, which spares it a needless fix.
_DATA_PARTS = ("Dataset", "DataSet", "Compose", "ollat", "def __getitem__")
_TENSOR_METHODS = TENSOR_ONLY | {"numpy", "cpu", "half", "bfloat16", "double"}

_OTHER_FRAMEWORK = re.compile(r"\n(?:import|from) (?:tensorflow|jax|flax|keras)\b")
_SIGNS_OF_TORCH = (
    *("import torch", "from torch", "def forward(", "device_map"),
    *(".to(", "cuda", '"pt"', "'pt'"),
)

# Each pattern is tried only on code that holds its key.
_PLACEMENTS = {
    **{name: rf"""\.{name}\(|["'](?<![=!]= .){name}""" for name in ("cuda", "mps", "xpu", "npu")},
    "cuda.": r"cuda\.(\w+Tensor|current_device)",
    "device_map": r"""device_map["']?\]?\s*[=:]""",
    "_offload(": "",
    "dispatch": r"dispatch_model|checkpoint_and_dispatch",
    "DataParallel": "",
    ".prepare(": "",
    ".to(": r"""(?i)\.to\(\s*(device ?= ?)?(\d|[\w.]*(rank|gpu)|.*["']device)""",
    "device": r"device(\(|(: \w+)? ?= ?)\d",
    "DEVICE": "",
    ".device": r"(?i)(args|opt\w*|cfg|conf\w*|params|flags)\.device\b",
}


def code_of(text: str) -> str:
    """The text without its docstrings and most comments."""
    if text.count('"""') % 2 == 0:  # else one is quoted, and code would pass for a docstring
        text = _DOCSTRING.sub("", text)
    return _COMMENT.sub("\n", text)


def names_in(code: str) -> set[str]:
    """Also the words of longer strings, but not those of a list such as `__all__`."""
    code = _QUOTED_NAME.sub("", code)
    return set(code.encode(errors="replace").translate(_BLANKS).decode().split())


def mentions_devices(code: str, words: set[str]) -> bool:
    if ".to(" in code or not words.isdisjoint(_DEVICE_WORDS):
        return True
    lowered = code.lower()
    return any(part in lowered for part in _DEVICE_PARTS)


def mentions_tensors(code: str, words: set[str]) -> bool:
    if not words.isdisjoint(_TENSOR_WORDS) or '"Tensor"' in code:
        return True
    if any(part in code for part in _DATA_PARTS):
        return True
    return any(f".{method}(" in code for method in words & _TENSOR_METHODS)


def uses_only_other_framework(text: str) -> bool:
    if not _OTHER_FRAMEWORK.search(f"\n{text}"):
        return False
    signs = [sign for sign in _SIGNS_OF_TORCH if sign in text]
    code = code_of(text) if signs else ""
    return not any(sign in code for sign in signs)


def chooses_gpu(code: str) -> bool:
    """Whether the code may pick a GPU itself, and not only follow what it is given."""
    return any(key in code and re.search(pattern, code) for key, pattern in _PLACEMENTS.items())

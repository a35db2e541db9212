"""A quick look at source text for anything that a finding, or a trait, could start from."""

from __future__ import annotations

import re

from .operations import FACTORIES, TYPED_CONSTRUCTORS

_DOCSTRING = re.compile(r'"""[^"]*(?:"(?!"")[^"]*)*"""')
_SEPARATORS = str.maketrans(dict.fromkeys("()[]{},:;=+-*/%&|^~<>!@\"'#\\", " "))

_FACTORIES = frozenset({*FACTORIES, *TYPED_CONSTRUCTORS, "Tensor", "from_numpy", "normal"})
_WORDS = frozenset(
    "cuda mps xpu npu numpy cpu device_map dispatch_model load_checkpoint_and_dispatch "
    "cpu_offload disk_offload enable_model_cpu_offload enable_sequential_cpu_offload "
    "DataLoader DataParallel DistributedDataParallel FullyShardedDataParallel Trainer "
    "pack_padded_sequence set_default_device set_default_tensor_type manual_seed set_seed "
    "set_device map_location load_state_dict half bfloat16 pos_weight".split()
)
_ARRAYS = frozenset({"array", "asarray", "ascontiguousarray"})
# Each pattern is tried only where its first word occurs.
_PATTERNS = {
    "return_tensors": re.compile(r"""return_tensors\s*=\s*["']pt"""),
    "to": re.compile(
        r"\.to\(\s*(?:\d|(?:args|opt\w*|cfg|conf\w*)\.device)"
        r"|\n\s*(?:[\w.]+\.to\(|(?!self\.\w+ = \w)\w+\.[\w.]+ = .*\.to\()"
        r"|(?:model|net|self|Parameter\(.*\))\.to\("
    ),
    "device": re.compile(r"self\._?device\b|device\s*=\s*\d|\bdevice\("),
    "__init__": re.compile(
        r"self\.\w+(?::[^=\n]+)? = (?:[\[{]\s*[\]}]|[\[{][^\n]*(?:\(|$)|dict\(|list\()", re.M
    ),
    "weight": re.compile(r"Loss\(\s*weight"),
    "nn": re.compile(r"\n\s*(?!self\.)\w+\.[\w.]+ = (?:torch\.)?nn\.[A-Z]"),
}
_LAZY_STORE = re.compile(r"if .*self\.\w+.*:\n(?:.*\n){0,8}? {12,}self\.\w+(?:\[.*\])? = ")
_LAYER = re.compile(r"nn\.(?:Linear|Conv|Embedding|\w*Norm|LSTM|GRU)\w*\(")
_WRAPPED = re.compile(r"(?:Parameter\(|register_buffer\(\s*[\"']\w+[\"'],)\s*(?:\w+\.)?$")


def code_of(text: str) -> str:
    return _DOCSTRING.sub("", text) if '"""' in text else text


def dotted_names_in(code: str) -> set[str]:
    return set(code.translate(_SEPARATORS).split())


def has_seed(code: str, names: set[str], more_words: frozenset[str]) -> bool:
    words = set(".".join(names).split("."))
    if not (words.isdisjoint(_WORDS) and words.isdisjoint(more_words)):
        return True
    if any(word in words and pattern.search(code) for word, pattern in _PATTERNS.items()):
        return True
    if "forward" in words:
        methods = code[code.find("def forward") :]
        if not words.isdisjoint(_ARRAYS) or _LAYER.search(methods):
            return True
    if "device" in words and "self" in words:
        later = code[code.find("def ", code.find("def __init__") + 1) :]
        if _LAZY_STORE.search(later):
            return True
    if not words.isdisjoint(_ARRAYS) and not words.isdisjoint({"to", "Tensor"}):
        return True
    for name in names:
        owner, _, last = name.rpartition(".")
        if last in _FACTORIES and owner not in ("np", "tf", "jnp") and name != "range":
            if _leaves_on_cpu(code, f"{name}("):
                return True
    return False


def _leaves_on_cpu(code: str, opening: str) -> bool:
    start = code.find(opening)
    while start >= 0:
        end, depth = start + len(opening), 1
        while depth and (closing := code.find(")", end)) >= 0:
            depth += code.count("(", end, closing) - 1
            end = closing + 1
        is_whole_name = not (code[start - 1].isalnum() or code[start - 1] == "_")
        placed = "device=" in code[start:end] or code.startswith(".to(", end)
        if is_whole_name and not placed and not _WRAPPED.search(code, max(start - 80, 0), start):
            return True
        start = code.find(opening, start + 1)
    return False

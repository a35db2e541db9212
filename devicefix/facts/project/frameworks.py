"""A quick look at source text, for what cannot hold a torch tensor at all.

A sign too many costs time, and one too few may cost a finding: in doubt, add it.
"""

from __future__ import annotations

import re

_DOCSTRING = r'"""[^"]*(?:"(?!"")[^"]*)*"""'
_COMMENT = r"""#[^\n"']*\n"""  # with a quote, the `#` might be in a string

_OTHER_FRAMEWORK = r"\n(?:import|from) (?:tensorflow|jax|flax|keras)\b"
_SIGNS_BESIDE_IT = (
    *("import torch", "from torch", "def forward(", "device_map"),
    *(".to(", "cuda", '"pt"', "'pt'"),
)

_LIBRARIES = rb"(?:torch|transformers|accelerate|peft|diffusers|lightning|timm|\btrl)"
# Each pattern is tried only on text that holds its key. The last ones catch a project that has
# its tensors from some library that is built on torch.
_SIGNS_OF_TORCH = {
    b"from ": rb"from [\w., ]*" + _LIBRARIES,
    b"import ": rb"import [\w., ]*" + _LIBRARIES,
    b"')": rb"""["']%s'\)""" % _LIBRARIES,
    b'")': rb"""["']%s"\)""" % _LIBRARIES,
    b"torch.": rb"torch\.(?:nn|\w+\(|Tensor)",
    b"device_map": b"",
    b"return_tensors": b"",
    b".cuda(": b"",
    b".to(": rb"(?i)\.to\([^\n]*(?:dev|cuda|gpu|mps|rank)",
    b"device=": rb"""device=\\?["'](?:cuda|mps)""",
}


def may_use_torch(data: bytes) -> bool:
    """A project in which no file does is only checked for its syntax."""
    return b"import torch" in data or any(
        key in data and re.search(pattern, data) for key, pattern in _SIGNS_OF_TORCH.items()
    )


def uses_only_other_framework(text: str) -> bool:
    if not re.search(_OTHER_FRAMEWORK, f"\n{text}"):
        return False
    code = _code_of(text)
    is_imported = re.search(_OTHER_FRAMEWORK, f"\n{code}") is not None
    return is_imported and not any(sign in code for sign in _SIGNS_BESIDE_IT)


def _code_of(text: str) -> str:
    """The text without its docstrings and most comments."""
    if text.count('"""') % 2 == 0:  # else one is quoted, and code would pass for a docstring
        text = re.sub(_DOCSTRING, "", text)
    return re.sub(_COMMENT, "\n", text)

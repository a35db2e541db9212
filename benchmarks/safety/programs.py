"""Turns a seed into a small project: a script, its definitions, and the files that hold them."""

from __future__ import annotations

import random
import re
import textwrap
from typing import NamedTuple

from .grammar import Expander

FAMILIES = {"operands": 30, "caches": 26, "layers": 16, "scripts": 22, "pretrained": 6}
SCRIPT = "main.py"
_PACKAGE = '[project]\nname = "kit"\nversion = "1.0"\n\n[build-system]\nrequires = ["setuptools"]\n'
_PROBE = re.compile(r"(?m)^ *#\? (.*)\n")
_IMPORTS = {
    **{
        name: f"import {name}"
        for name in "argparse contextlib copy dataclasses datetime functools io itertools json math"
        " multiprocessing operator os random sys tempfile types torch".split()
    },
    "np": "import numpy as np",
    "F": "import torch.nn.functional as F",
    **{
        name: f"from {module} import {name}"
        for module, names in {
            "typing": "Any List Optional Union",
            "torch": "nn distributed",
            "torch.nn.utils": "parametrize prune",
            "torch.utils.data": "DataLoader Dataset TensorDataset",
            "accelerate": "cpu_offload dispatch_model init_empty_weights",
            "transformers": "AutoModel AutoModelForCausalLM PretrainedConfig PreTrainedModel",
        }.items()
        for name in names.split()
    },
}


class Program(NamedTuple):
    seed: int
    family: str
    files: dict[str, str]
    probes: list[str]  # expressions to read afterwards, which the analysis does not get to see


def generate(seed: int, family: str | None = None) -> Program:
    rng = random.Random(seed)
    [drawn] = rng.choices(list(FAMILIES), list(FAMILIES.values()))
    expander = Expander(family or drawn, rng)
    script = expander.expand("program") + '\nprint("done")\n'
    probes, script = _PROBE.findall(script), _PROBE.sub("", script)
    definitions: dict[str, str] = {}
    _define(script, expander, definitions, set())
    script = rng.choice([_at_top_level, _at_top_level, _under_a_guard, _in_a_function])(script)
    return Program(seed, family or drawn, _lay_out(definitions, script, rng), probes)


def _names_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?<![\w.\"])[A-Za-z_]\w*", text)))


def _define(text: str, expander: Expander, definitions: dict[str, str], seen: set[str]) -> None:
    """Add the definitions that the text uses, each after those that it uses itself."""
    for name in _names_in(text):
        if name not in seen and name in expander.rules and expander.rules[name].kind == "def":
            seen.add(name)
            _define(expander.expand(name), expander, definitions, seen)
            definitions[name] = expander.expand(name)


def _at_top_level(script: str) -> str:
    return script


def _under_a_guard(script: str) -> str:
    return 'if __name__ == "__main__":\n' + textwrap.indent(script, "    ")


def _in_a_function(script: str) -> str:
    return f"def main():\n{textwrap.indent(script, '    ')}\n\n{_under_a_guard('main()')}\n"


def _lay_out(definitions: dict[str, str], script: str, rng: random.Random) -> dict[str, str]:
    """Cut the definitions, in their order, into two modules and the script."""
    names, folder = list(definitions), rng.choice(["", "kit/"])
    second = rng.choice([0, len(names), len(names), rng.randint(0, len(names))])
    first = rng.randint(0, second)
    parts = {
        f"{folder}basics.py": names[:first],
        f"{folder}parts.py": names[first:second],
        SCRIPT: names[second:],
    }
    files = {"kit/__init__.py": "", "pyproject.toml": _PACKAGE} if folder and second else {}
    imports = dict(_IMPORTS)
    for path, held in parts.items():
        blocks = [definitions[name] + "\n" for name in held] + [script] * (path == SCRIPT)
        if blocks:
            body = "\n\n".join(blocks)
            used = set(_names_in(body))
            header = "".join(f"{line}\n" for name, line in imports.items() if name in used)
            files[path] = f"{header}\n\n{body}".lstrip()
        module = path.removesuffix(".py").replace("/", ".")
        imports |= {name: f"from {module} import {name}" for name in held}
    return files

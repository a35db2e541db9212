"""Write the operator table: `python -m tools.operator_table [--check]`. Needs `expecttest`."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch

from devicefix.facts.knowledge import operators
from devicefix.facts.knowledge.operators.entries import write_operation

from . import samples
from .devices import cuda_without_driver
from .functions import composite_roles, function_entries
from .kernels import kernel_roles

FOLDER = Path(operators.__file__).parent


def _module(subject: str, entries: Mapping[str, str]) -> str:
    version = torch.__version__.partition("+")[0]
    lines = "".join(f"{name} {entry}\n" for name, entry in sorted(entries.items()))
    return (
        f'"""{subject} in torch {version}. Written by tools/operator_table: do not edit."""\n'
        f'\nTABLE = """\n{lines}"""\n'
    )


def generate() -> tuple[dict[str, str], list[str]]:
    """The text of each file, and the operands whose role is a guess."""
    calls = samples.record()
    kernels = kernel_roles()
    with cuda_without_driver():
        kernels = {**composite_roles(calls), **kernels}
        functions, guessed = function_entries(calls)
    roles = {
        name: " ".join(f"{argument}={role}" for argument, role in sorted(arguments.items()))
        for name, arguments in kernels.items()
    }
    entries = {name: write_operation(operation) for name, operation in functions.items()}
    files = {
        "kernels.py": _module("ATen operators that mix devices", roles),
        "functions.py": _module("Public functions and methods", entries),
    }
    return files, guessed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the table is out of date")
    check = parser.parse_args().check
    warnings.simplefilter("ignore")
    files, guessed = generate()
    names = dict.fromkeys(each.partition("(")[0] for each in guessed)
    print(f"{len(names)} functions have operands without a sample, which get `cpu_scalar`:", *names)
    stale = [name for name, text in files.items() if not _holds(FOLDER / name, text)]
    for name in stale:
        print(f"{name} is out of date" if check else f"writing {name}")
        if not check:
            (FOLDER / name).write_text(files[name])
    return int(check and bool(stale))


def _holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_text() == text


if __name__ == "__main__":
    sys.exit(main())

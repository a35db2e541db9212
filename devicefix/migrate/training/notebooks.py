"""Puts a ported notebook's work into a function for accelerate's `notebook_launcher`.

The launcher forks, so the kernel itself must not have touched a GPU, and nothing that the forks
compute comes back to it. So all the code from the first use of a GPU to the last cell runs in the
function. Its names are declared global, as the functions of earlier cells may read them.
"""

from __future__ import annotations

import ast
import io
import json
import re
import textwrap
import tokenize

from ...files.magics import mask_magics
from ...files.notebook_json import source_splices
from ...model.changes import Change
from ...model.splices import apply_splices
from ...syntax import assigned_names, statements_in
from ..execution.program import Program
from .draft import RefusalError
from .helpers import bound_names

_START = re.compile(r"(hf_)?accelerator = (Hf)?Accelerator\(")
_IMPORTS = "import torch\nfrom accelerate import notebook_launcher\n\n\n"
_LAUNCH = "\n\n\nnotebook_launcher({}, num_processes=max(torch.cuda.device_count(), 1))"
_WIDTH = 84


def check_notebook(program: Program, path: str, start_line: int) -> None:
    """Raises `RefusalError` if the code from this line on cannot go into a function."""
    tree = program.tree(path)
    assert isinstance(tree, ast.Module)
    rest = [statement for statement in tree.body if statement.lineno >= start_line]
    if not rest or rest[0].lineno != start_line:
        raise RefusalError(
            (path, start_line),
            "the training starts inside a block, which the launcher would have to split.",
            "take this code out of its function or `if`, to the top level of its cell.",
        )
    for statement in statements_in(rest):
        is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
        if is_star or isinstance(statement, ast.AnnAssign):
            raise RefusalError(
                (path, statement.lineno),
                "this line cannot stand in the function that the launcher runs.",
                "move it to the first cell." if is_star else "remove its annotation.",
            )


def launched(change: Change) -> Change:
    """The change of a notebook, with its ported code handed to the launcher."""
    document = change.after.decode("utf-8")
    cells = json.loads(document.removeprefix("\ufeff"))["cells"]
    sources = {i: "".join(c["source"]) for i, c in enumerate(cells) if c["cell_type"] == "code"}
    starts = {i: re.search(rf"(?m)^{_START.pattern}", source) for i, source in sources.items()}
    first, start = next((i, match) for i, match in starts.items() if match)
    before = sources[first][: start.start()]
    later = [index for index in sources if index > first and sources[index].strip()]
    parts = [sources[first][start.start() :], *(sources[index] for index in later)]
    body = "\n\n".join(_without_cell_magic(part).strip("\n") for part in parts)
    masked = ast.parse(mask_magics(body)[0])
    taken = set(re.findall(r"\w+", "\n".join(sources.values())))
    name = next(n for n in ("run_training", "run_training_") if n not in taken)
    declarations = textwrap.wrap(", ".join(sorted(_module_names(masked))), _WIDTH)
    header = "".join(f"    global {line.rstrip(',')}\n" for line in declarations)
    opening = (before.rstrip() + "\n\n\n").lstrip() + _IMPORTS
    function = f"{opening}def {name}():\n{header}\n{_indented(body)}{_LAUNCH.format(name)}"
    edited = dict.fromkeys(later, f"# This cell's code now runs in `{name}`, above.")
    splices = source_splices(document, edited | {first: function})
    return change._replace(after=apply_splices(document, splices).encode("utf-8"))


def _without_cell_magic(source: str) -> str:
    """`%%time` must be a cell's first line. A cell in another language becomes a call."""
    match = re.match(r"\s*%%(\w+)(.*)\n?", source)
    if match is None:
        return textwrap.dedent(source)
    rest = source[match.end() :]
    if match[1] in ("time", "timeit", "capture", "prun", "memit", "wandb"):
        return _without_cell_magic(rest)
    return f"get_ipython().run_cell_magic({match[1]!r}, {match[2].strip()!r}, {rest!r})"


def _module_names(tree: ast.Module) -> set[str]:
    found: set[str] = set()
    for statement in statements_in(tree.body):
        found.update(assigned_names(statement))
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            found.add(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            found |= bound_names(statement)
        elif isinstance(statement, ast.With):
            items = (item.optional_vars for item in statement.items if item.optional_vars)
            found.update(name for item in items for name in bound_names(item))
    return found


def _indented(code: str) -> str:
    """One level in, apart from the lines that continue a string."""
    inside: set[int] = set()
    opened: list[int] = []
    for token in tokenize.generate_tokens(io.StringIO(mask_magics(code)[0]).readline):
        kind = tokenize.tok_name[token.type]
        if kind in ("STRING", "FSTRING_START"):
            opened.append(token.start[0])
        if kind in ("STRING", "FSTRING_END"):
            inside.update(range(opened.pop() + 1, token.end[0] + 1))
    lines = enumerate(code.split("\n"), start=1)
    return "\n".join(line if n in inside or not line else f"    {line}" for n, line in lines)

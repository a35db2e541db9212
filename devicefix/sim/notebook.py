"""`python -m devicefix.sim.notebook FILE` runs a notebook's cells in order, without a kernel.

The code is the text that the rules see, so the lines of a mismatch are those that they edit.
"""

from __future__ import annotations

import ast
import asyncio
import inspect
import linecache
import os
import sys
from types import ModuleType

from ..files.source import SourceFile
from ..model.findings import FileError
from .records import Event
from .startup import record


def run_notebook(path: str) -> None:
    try:
        with open(path, "rb") as file:
            source = SourceFile(path, file.read())
        statements = source.parse().body
    except (OSError, FileError) as error:
        print(f"error: {path}: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    linecache.cache[path] = (len(source.text), None, [f"{line}\n" for line in source.lines], path)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(get_ipython=_skip_magic, display=print)
    os.chdir(folder := os.path.dirname(path))  # as a kernel does
    sys.path[0] = folder
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            for alias in statement.names:
                flags |= getattr(__import__("__future__"), alias.name).compiler_flag
        code = compile(ast.Module([statement], []), path, "exec", flags, dont_inherit=True)
        result = eval(code, vars(main))
        if inspect.iscoroutine(result):
            asyncio.run(result)


def _skip_magic(*mask: object) -> None:
    if mask:
        record(Event("note", "magics and shell commands in the notebook were not run"))


if __name__ == "__main__":
    del sys.argv[0]
    _running = sys.modules["__main__"]  # its globals must outlive the notebook's taking its place
    run_notebook(os.path.abspath(sys.argv[0]))

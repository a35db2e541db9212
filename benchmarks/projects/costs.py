"""Input on which a careless design takes exponential or quadratic time."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .process import DEVICEFIX, run

_DRY_RUN = (*DEVICEFIX, "apply", "--dry-run", "--no-cache", "--jobs=1")
_LAYER = """class {name}(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        extra = {tensor}
        return x + extra
"""
_PARSE_ALL = """import ast, pathlib
for file in pathlib.Path().rglob("*.py"):
    ast.parse(file.read_bytes())
"""


def measure(without_torch: Path) -> Iterator[str]:
    """One line for each measure."""
    levels = "".join(
        f"class A{n}(C{n}): pass\nclass B{n}(C{n}): pass\nclass C{n + 1}(A{n}, B{n}): pass\n"
        for n in range(60)
    )
    diamonds = _LAYER.format(name="C0", tensor="torch.zeros(4)") + levels
    with _project({"a.py": f"{diamonds}C60().cuda()(torch.ones(4).cuda())\n"}) as folder:
        yield f"60 levels of diamonds: {_seconds(folder, 'Would fix 1 '):.1f} s"

    rows = ",".join(f"[{n}.5,-{n}]" for n in range(60_200))
    with _project({"a.py": _LAYER.format(name="M", tensor=f"torch.tensor([{rows}])")}) as folder:
        seconds = _seconds(folder, "Would fix 1 ")
        yield f"a fix in a line of {len(rows) / 1e6:.1f} MB: {seconds:.1f} s"

    layers = "".join(_LAYER.format(name=f"L{n}", tensor=f"torch.zeros({n})") for n in range(1, 11))
    with _project({f"m{n}.py": layers for n in range(200)}) as folder:
        plain = _seconds(folder, "Would fix 2000 ")
        for answer, how in ((b"a\n", "accepted at once"), (b"y\n", "each shown")):
            seconds = _seconds(folder, "Would fix 2000 ", "--interactive", stdin=answer * 2000)
            yield f"a review of 2,000 fixes, {how}: {seconds / plain:.2f}x apply ({plain:.1f} s)"

    parse = run(without_torch, sys.executable, "-c", _PARSE_ALL).seconds
    seconds = _seconds(without_torch, "Nothing to change")
    yield f"{without_torch.name}, without torch: {seconds / parse:.2f}x ast.parse ({parse:.1f} s)"


@contextmanager
def _project(files: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(f"import torch\n{text}")
        yield Path(folder)


def _seconds(folder: Path, expected: str, *flags: str, stdin: bytes = b"") -> float:
    """The CPU time of a run, which must have done the work."""
    done = run(folder, *_DRY_RUN, *flags, stdin=stdin)
    if expected not in done.stderr:
        raise SystemExit(f"expected {expected!r}, and got: {done.stderr[-500:]}")
    return done.seconds

"""`python -m benchmarks.projects sweep|costs`"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from ..accuracy.sources import Sources
from .costs import measure
from .sweep import sweep

_CORPUS = Path(__file__).with_name("corpus.txt")
_WITHOUT_TORCH = "sympy==1.13.3"


def main() -> int:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.projects")
    parser.add_argument("job", choices=("sweep", "costs"))
    parser.add_argument("only", nargs="*", help="sweep the sources whose names hold these words")
    parser.add_argument("--cache", type=Path, default=home / "devicefix-benchmarks/projects")
    parser.add_argument("--mirrors", type=Path, help="a folder of clones, as OWNER+NAME/repo")
    arguments = parser.parse_args()
    sources = Sources(arguments.cache, arguments.mirrors, with_notebooks=True)
    if arguments.job == "costs":
        for line in measure(sources.tree(_WITHOUT_TORCH)):
            print(line, flush=True)
        return 0
    names = [line for line in _CORPUS.read_text().splitlines() if not line.startswith("#")]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DEVICEFIX_CACHE_DIR"] = cache
        words = arguments.only or [""]
        return _sweep_all([name for name in names if any(w in name for w in words)], sources)


def _sweep_all(names: list[str], sources: Sources) -> int:
    verdicts = []
    for name in names:
        verdicts.append(verdict := sweep(sources.tree(name)))
        counts = f"{verdict.files} files, {verdict.fixes} fixes, {verdict.seconds:.1f} s"
        print(f"{name.partition('@')[0]}: {counts}", *verdict.faults, sep="\n  FAULT ", flush=True)
    files, changed, fixes, unreadable, seconds = (
        sum(column) for column in zip(*(verdict[:5] for verdict in verdicts), strict=True)
    )
    faulty = sum(bool(verdict.faults) for verdict in verdicts)
    print(
        f"{len(verdicts)} projects, {files} files ({unreadable} not handled), {fixes} fixes in"
        f" {changed} files, {seconds:.0f} s of CPU for the first runs; {faulty} with a fault"
    )
    return 1 if faulty else 0


if __name__ == "__main__":
    raise SystemExit(main())

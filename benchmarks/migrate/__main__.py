"""python -m benchmarks.migrate [--half unread] [--only WORD] [--diff]

A script counts as ported if `migrate` changes it, which it does whole or not at all.
 A training script must be ported by both training targets.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner

from devicefix.cli import main as devicefix

from .corpus import Script, copy_of, files_of, scripts


def refusal_of(script: Script, target: str, show_diff: bool) -> str:
    """An empty string if the script is ported. The current folder holds its repository."""
    command = ["migrate", "--to", target, "--dry-run", "--no-cache", "--jobs=1", *files_of(script)]
    result = CliRunner().invoke(devicefix, command, catch_exceptions=False)
    if show_diff:
        print(result.stdout, result.stderr)
    if result.exit_code != 2 and f"+++ b/{script.script}" in result.stdout:
        return ""
    refused = result.stderr.partition("Refused:")[2].partition("Checklist:")[0] or result.stderr
    return " ".join(refused.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tuned", "unread"])
    parser.add_argument("--only", default="", help="a part of the script's name")
    parser.add_argument("--target", choices=["accelerate", "ddp", "device-map"])
    parser.add_argument("--diff", action="store_true", help="show each port")
    parser.add_argument("--downloads", type=Path, default=Path.home() / ".cache/devicefix-migrate")
    options = parser.parse_args()
    downloads = options.downloads.resolve()
    counts: Counter[tuple[str, bool]] = Counter()
    for script in scripts():
        targets = [target for target in script.targets if options.target in (None, target)]
        if (
            options.half not in (None, script.half)
            or options.only not in str(script)
            or not targets
        ):
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(copy_of(script, downloads, Path(folder)))
            reasons = {refusal_of(script, target, options.diff) for target in targets} - {""}
            os.chdir(downloads)
        counts[script.half, not reasons] += 1
        print("refused" if reasons else "ported ", script, *sorted(reasons), flush=True)
    for half in sorted({half for half, _ in counts}):
        ported = counts[half, True]
        print(f"{half}: {ported} of {ported + counts[half, False]} ported")


if __name__ == "__main__":
    main()

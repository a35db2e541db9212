"""python -m benchmarks.migrate.verify [--only WORD] [--target ddp]

Runs `migrate --verify` on the real scripts of `runs.tsv`, with made-up data. The scripts need
torchvision, tensorboard, matplotlib and tqdm.
"""

from __future__ import annotations

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from . import data
from .corpus import Script, copy_of, files_of, scripts

_VERDICTS = {"Verified": "verified", "Not verified": "NOT VERIFIED"}


def verdict_of(script: Script, run: dict[str, str], target: str, root: Path) -> tuple[str, str]:
    """Each `maker:path:size` of the run's data is made relative to the script."""
    home = (root / script.script).parent
    for maker, path, size in (entry.split(":") for entry in run["data"].split()):
        getattr(data, maker)(home / path, int(size))
    os.chdir(root)
    files = [str(root / path) for path in files_of(script)]
    program = [sys.executable, Path(script.script).name, *run["arguments"].split()]
    command = [sys.executable, "-m", "devicefix", "migrate", "--to", target, "--no-cache", *files]
    result = subprocess.run(
        [*command, "--verify", "--", *program], cwd=home, capture_output=True, text=True
    )
    for line in result.stderr.splitlines():
        if verdict := _VERDICTS.get(line.partition(" on simulated")[0]):
            return verdict, line.partition(": ")[2]
    return "not run", result.stderr.strip().rpartition("\n")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of the script's name")
    parser.add_argument("--half", choices=["tuned", "unread"])
    parser.add_argument("--target", choices=["accelerate", "ddp"], help="in place of the table's")
    parser.add_argument("--downloads", type=Path, default=Path.home() / ".cache/devicefix-migrate")
    options = parser.parse_args()
    downloads = options.downloads.resolve()
    known = {str(script): script for script in scripts()}
    with Path(__file__).with_name("runs.tsv").open(encoding="utf-8") as table:
        runs = [
            run for run in csv.DictReader(table, delimiter="\t") if options.only in run["script"]
        ]
    counts: Counter[str] = Counter()
    for run in runs:
        script, target = known[run["script"]], options.target or run["target"]
        if options.half not in (None, script.half):
            continue
        with tempfile.TemporaryDirectory() as folder:
            root = copy_of(script, downloads, Path(folder))
            verdict, reason = verdict_of(script, run, target, root)
            os.chdir(downloads)
        counts[verdict] += 1
        print(f"{verdict}: {script} --to {target}: {reason}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))


if __name__ == "__main__":
    main()

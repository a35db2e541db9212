"""The accuracy benchmarks, run on a repository and a wheel that the tests make."""

import csv
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TABLES = ROOT / "benchmarks" / "accuracy" / "tables"
FAULTY = """\
import torch


class Net(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        return x + torch.arange(x.size(0))
"""
WORKING = """\
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer(
            "scale", torch.ones(3)
        )

    def forward(self, x: torch.Tensor):
        return x * self.scale + torch.arange(3, device=x.device)

    def count(self, x: torch.Tensor):
        return torch.ones(3, device=x.device).tolist()

    def zero(self, x: torch.Tensor):
        return x + torch.tensor(0.0, device=x.device)
"""


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DEVICEFIX_BENCHMARK_CACHE": str(folder / "cache"),
            "DEVICEFIX_BENCHMARK_MIRRORS": str(folder),
            # Downloads and clones come from this folder too.
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(folder),
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{folder.as_uri()}/.insteadOf",
            "GIT_CONFIG_VALUE_0": "https://github.com/",
        }

    def commit(self, name, files, location=None):
        repository = self.folder / (location or f"owner+{name}/repo")
        repository.mkdir(parents=True)
        for path, text in files.items():
            (repository / path).write_text(text)
        git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=t@example.com"]
        for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]:
            subprocess.run([*git, *command], check=True)
        head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        return f"owner/{name}@{head}"

    def table(self, *rows):
        file = self.folder / "table.tsv"
        lines = [("source", "path", "lines", "want"), *rows]
        file.write_text("".join("\t".join(line) + "\n" for line in lines))
        return file

    def run(self, *arguments):
        command = [sys.executable, "-m", "benchmarks.accuracy", *map(str, arguments)]
        return subprocess.run(
            command, cwd=ROOT, env=self.environment, capture_output=True, text=True
        )


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def rows_of(file):
    return list(csv.DictReader(file.read_text().splitlines(), delimiter="\t"))


def test_score_judges_each_kind_of_row_and_saves_the_misses(bench):
    source = bench.commit("net", {"net.py": FAULTY})
    labels = [("1,5-6", "find"), ("1-4", "find"), ("6", "leave"), ("1", "leave"), ("6", "silence")]
    table = bench.table(*((source, "net.py", *label) for label in labels))
    misses = bench.folder / "misses.tsv"
    done = bench.run("score", table, "--misses", "--save-misses", misses, "--min-found", 0.5)
    assert done.returncode == 0
    assert "found 1/2 (50%)\nleft 1/2 (50%)\nsilent 0/1 (0%)\n" in done.stdout
    assert f"should find: {source} net.py:1-4" in done.stdout
    assert [(row["lines"], row["want"]) for row in rows_of(misses)] == [
        ("1-4", "find"),
        ("6", "leave"),
        ("6", "silence"),
    ]

    shutil.rmtree(bench.folder / "owner+net")  # The cache is enough from now on.
    done = bench.run("score", misses, "--only", "find", "--min-found", 0.5)
    assert (done.returncode, done.stdout) == (1, "found 0/1 (0%)\n")


def test_a_repository_without_a_mirror_is_cloned(bench):
    source = bench.commit("net", {"net.py": FAULTY, "data.bin": "0"}, location="owner/net")
    tree = Path(bench.run("unpack", source).stdout.strip())
    assert {file.name: file.read_text() for file in tree.iterdir()} == {"net.py": FAULTY}


def test_mutants_of_a_wheel(bench):
    with zipfile.ZipFile(bench.folder / "net-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("net/__init__.py", WORKING)
        wheel.writestr("net/test_net.py", WORKING)
        wheel.writestr(
            "net-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: net\nVersion: 1.0"
        )
        wheel.writestr("net-1.0.dist-info/WHEEL", "Wheel-Version: 1.0")
    kept = bench.folder / "kept"
    done = bench.run("mutants", "net==1.0", "--misses", "--keep", kept, "--min-found", 0.7)
    assert done.returncode == 1
    assert "missed factory net/__init__.py:15" in done.stdout
    assert "found 2/3 (67%), factory 1/2 (50%), buffer 1/1 (100%)" in done.stdout
    lines = (kept / "net==1.0-seed-0" / "net" / "__init__.py").read_text().splitlines()
    assert lines[6].strip() == "self.scale = torch.ones(3)"
    assert lines[11].strip() == "return x * self.scale + torch.arange(3)"
    assert lines[17] == WORKING.splitlines()[17]


def test_sample_is_capped_and_repeatable(bench):
    large = bench.commit("large", {f"net{number}.py": FAULTY for number in range(12)})
    small = bench.commit("small", {"net.py": FAULTY})
    table = bench.folder / "sample.tsv"
    done = bench.run("sample", large, small, "--table", table)
    assert [row["source"] for row in rows_of(table)] == [large] * 8 + [small]
    assert ">    6         return x + torch.arange(x.size(0))\n" in done.stdout
    assert "device=x.device" in done.stdout
    assert done.stdout.endswith("drew 9 of 13, from 2 of 2 projects\n")
    assert bench.run("sample", small, large).stdout == done.stdout
    assert "may hold labels" in bench.run("sample", small, "--table", table).stderr


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("{source}", "net.py", "six", "find"), "table.tsv:2: lines is 'six'"),
        (("{source}", "net.py", "6", ""), "table.tsv:2: no want"),
        (("{source}", "net.py", "6", "find", "more"), "table.tsv:2: more cells than columns"),
        (("{source}", "gone.py", "6", "leave"), "has no file gone.py"),
        (("owner/net@0000000", "net.py", "6", "find"), "could not read owner/net@0000000"),
        (("net", "net.py", "6", "find"), "neither NAME==VERSION nor OWNER/NAME@COMMIT"),
    ],
)
def test_a_bad_row_gives_no_figure(bench, row, cause):
    source = bench.commit("net", {"net.py": FAULTY})
    done = bench.run("score", bench.table([cell.format(source=source) for cell in row]))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_untuned_projects_are_in_no_other_table():
    def projects(file):
        lines = file.read_text().lower().splitlines()
        return {line.split("\t")[0].split("@")[0].split("==")[0] for line in lines} - {"source"}

    for name in "commits-held-out.tsv", "fresh-a.txt", "fresh-b.txt":
        for other in set(TABLES.iterdir()) - {TABLES / name}:
            assert not projects(TABLES / name) & projects(other), (name, other.name)

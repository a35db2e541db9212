import os
import subprocess
import sys

import pytest

from devicefix.config.settings import Settings
from devicefix.engine.scan import scan
from devicefix.files.project import Project

LOADER = """\
from transformers import AutoModelForCausalLM


def load():
    return AutoModelForCausalLM.from_pretrained("m", device_map="auto")
"""
USER = """\
from loader import load

model = load()
model.to("cuda:0")
"""


class Tree:
    """A project in which `user.py` moves the dispatched model that `loader.py` returns."""

    def __init__(self, root, cache):
        self.root, self.cache = root, cache
        self.checked = 0
        self.write(
            {"pyproject.toml": "", "loader.py": LOADER, "user.py": USER, "plain.py": "x = 1\n"}
        )

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def add_users(self, count):
        self.write({f"user_{number:02}.py": USER for number in range(count)})

    def scan(
        self,
        *targets,
        overlay=None,
        rules=None,
        earlier=None,
        progress=None,
        until=None,
        **settings,
    ):
        def count(done, total):
            self.checked = done
            if progress:
                progress(done, total)

        self.checked = 0
        project = Project(self.root, overlay=overlay)
        return scan(
            project,
            Settings(**settings),
            targets or project.paths,
            rules=rules,
            earlier=earlier,
            progress=count,
            until=until,
        )

    def faulty(self, *targets, **options):
        result = self.scan(*targets, **options)
        assert result.problems == []
        return [finding.path for finding in result.findings]

    def start(self, *arguments, cwd=None, **environment):
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=cwd or self.root,
            env={**os.environ, **environment},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def python(self, *arguments, **options):
        output, errors = self.start(*arguments, **options).communicate(timeout=120)
        assert "Traceback" not in errors
        return output

    def cache_files(self):
        return sorted(self.cache.glob("*/*.cache"))


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("DEVICEFIX_CACHE_DIR", str(tmp_path / "cache"))
    return Tree(tmp_path / "project", tmp_path / "cache")

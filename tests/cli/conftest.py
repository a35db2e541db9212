from pathlib import Path

import pytest
from click.testing import CliRunner

from devicefix.cli import main

from .support import DEMO_RULES, git


class Folder:
    """A project in the current folder."""

    def __init__(self, root):
        self.root = root

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self):
        git(self.root, "init", "--initial-branch=main")
        git(self.root, "add", "--all")
        git(self.root, "commit", "--message=Start")

    def run(self, *arguments, **options):
        arguments = list(map(str, arguments))
        return CliRunner().invoke(main, arguments, prog_name="devicefix", **options)

    def check(self, *arguments, **options):
        return self.run("check", "--plugin", DEMO_RULES, *arguments, **options)

    def apply(self, *arguments, **options):
        return self.run("apply", "--plugin", DEMO_RULES, *arguments, **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = Folder(Path(tmp_path, "project").resolve())
    folder.write("pyproject.toml", "")
    monkeypatch.chdir(folder.root)
    monkeypatch.syspath_prepend(tmp_path / "site")  # Also undoes what a plug-in adds to the path.
    return folder

import os
import subprocess

import pytest


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    """Make files in an empty current folder: empty ones by name, others from a dict."""
    base = tmp_path.resolve() / "work"
    base.mkdir()
    monkeypatch.chdir(base)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def make(*entries):
        for entry in entries:
            for name, text in ({entry: ""} if isinstance(entry, str) else entry).items():
                (base / name).parent.mkdir(parents=True, exist_ok=True)
                (base / name).write_text(text)
        return base

    return make


@pytest.fixture
def git(lay_out, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_CONFIG"))]:
        monkeypatch.delenv(name)

    def run(*arguments):
        return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout.decode()

    run("init")
    return run

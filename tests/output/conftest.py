import os
import subprocess

import pytest

from devicefix.model.changes import Change

TEXT = "# é\nimport torch\n\nFrom = 1\nmask = zeros(3)   \nx = 1\n"
AWKWARD_FILES = {
    "plain.py": TEXT.encode(),
    "sub/crlf.py": TEXT.replace("\n", "\r\n").encode(),
    "sub/cr.py": TEXT.replace("\n", "\r").encode(),
    "sub/mixed.py": TEXT.replace("\n", "\r\n", 3).encode(),
    "sub/bom.py": TEXT.encode("utf-8-sig"),
    "sub/latin 1.py": TEXT.encode("latin-1"),
    "sub/ré sumé/no newline.py": TEXT.rstrip().encode(),
    'sub/tab\t"quote".py': TEXT.replace("\n\n", "\n\f\n").encode(),
    "sub/long.py": TEXT.replace("é", "= \t" * 200).replace("\n", "\r\n").encode(),
}


class Folder:
    """A work tree, with or without a repository."""

    def __init__(self, path):
        self.path = path

    def git(self, *arguments, cwd=".", stdin=b""):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *arguments]
        result = subprocess.run(command, cwd=self.path / cwd, input=stdin, capture_output=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def write(self, files):
        for name, data in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(data)

    def commit(self, files):
        self.write(files)
        self.git("init")
        self.git("add", ".")
        self.git("commit", "--message", "Start")

    def files(self):
        paths = (path.relative_to(self.path) for path in self.path.rglob("*") if path.is_file())
        return {str(p): (self.path / p).read_bytes() for p in paths if ".git" not in p.parts}

    def changes(self, old=b"zeros(3)", new=b"zeros(3, device=d)"):
        files = sorted(self.files().items())
        return [Change(name, data, data.replace(old, new)) for name, data in files if old in data]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, for a user who has never configured git."""
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_CONFIG", "EMAIL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    path = tmp_path.resolve() / "work"
    path.mkdir()
    monkeypatch.chdir(path)
    return Folder(path)


@pytest.fixture
def awkward_files():
    return dict(AWKWARD_FILES)

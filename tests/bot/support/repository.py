"""A real git repository on the stand-in, with what a maintainer can do to it."""

from dataclasses import dataclass, field
from pathlib import Path

from .tools import git

BRANCH = "devicefix/fixes"


@dataclass
class Pull:
    number: int
    title: str
    body: str
    branch: str
    base: str
    state: str = "open"
    merged: bool = False
    final_head: str | None = None
    from_fork: bool = False
    source: object = None  # the fork that has its branch, if the stand-in holds that
    author: str = "maintainer"
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)


class Repository:
    """`traits` are fields of its JSON, such as `archived`."""

    def __init__(self, folder, name, **traits):
        self.name, self.traits, self.pulls = name, traits, []
        self.parent = None
        self.bare = folder / f"{name}.git"
        self.bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "-b", "main")

    def git(self, *arguments, **options):
        return git(self.bare, *arguments, **options)

    def tip(self, branch):
        file = self.bare / "refs" / "heads" / branch
        return file.read_text().strip() if file.is_file() else None

    def read(self, branch, path):
        return self.git("show", f"{branch}:{path}")

    def log(self, revisions, layout="%s"):
        return self.git("log", f"--format={layout}", revisions).splitlines()

    def changed_paths(self, branch=BRANCH):
        return self.git("diff", "--name-only", "-z", f"main...{branch}").split("\0")[:-1]

    def commit(self, files, branch="main", times=1):
        """A value is text, bytes, a `Path` for a link to it, or None to delete the file."""
        parent = self.tip(branch) or self.tip("main")
        header = f"commit refs/heads/{branch}\n"
        header += "committer Maintainer <maintainer@example.invalid> now\ndata 4\nWork\n"
        stream = (header + (f"from {parent}\n" if parent else "")).encode()
        for path, content in files.items():
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in path.encode()) + '"'
            if content is None:
                stream += f"D {quoted}\n".encode()
                continue
            mode = "120000" if isinstance(content, Path) else "100644"
            data = content if isinstance(content, bytes) else str(content).encode()
            mode = "100755" if data.startswith(b"#!") else mode
            stream += f"M {mode} inline {quoted}\ndata {len(data)}\n".encode() + data + b"\n"
        stream += header.encode() * (times - 1)
        self.git("fast-import", "--quiet", "--date-format=now", stdin=stream)
        return self.tip(branch)

    def head_of(self, pull):
        if pull.source and not pull.final_head and pull.source.tip(pull.branch):
            self.git("fetch", "-q", str(pull.source.bare), pull.branch)
        return pull.final_head or (pull.source or self).tip(pull.branch)

    def propose(self, files, branch="feature"):
        self.commit(files, branch)
        return self.add_pull("A feature", "", branch, "main")

    def add_pull(self, title, body, branch, base):
        self.pulls.append(Pull(len(self.pulls) + 1, title, body, branch, base))
        return self.pulls[-1]

    def close(self, pull):
        pull.state, pull.final_head = "closed", self.head_of(pull)

    def squash(self, pull):
        """Merge a pull request whose base has not moved, and leave its branch."""
        tree = f"{self.head_of(pull)}^{{tree}}"
        commit = self.git("commit-tree", tree, "-p", pull.base, "-m", pull.title).strip()
        self.git("update-ref", f"refs/heads/{pull.base}", commit)
        self.close(pull)
        pull.merged = True

    def delete_branch(self, branch=BRANCH):
        self.git("update-ref", "-d", f"refs/heads/{branch}")

    def publish_pull_refs(self):
        for pull in self.pulls:
            ref = self.bare / "refs" / "pull" / str(pull.number) / "head"
            ref.parent.mkdir(parents=True, exist_ok=True)
            if head := self.head_of(pull):
                ref.write_text(f"{head}\n")
            else:  # GitHub closes a pull request whose branch is deleted.
                pull.state, pull.final_head = "closed", ref.read_text().strip()

    def patches(self, pull):
        """Each changed file's hunks, as GitHub lists them."""
        span = f"{pull.base}...{self.head_of(pull)}"
        paths = self.git("diff", "--name-only", "-z", span).split("\0")[:-1]
        diffs = {path: self.git("--literal-pathspecs", "diff", span, "--", path) for path in paths}
        return {path: diff[diff.find("\n@@") + 1 :].rstrip("\n") for path, diff in diffs.items()}

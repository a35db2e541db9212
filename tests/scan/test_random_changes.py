"""After any edits, renames and deletions, a warm scan finds what a cold one finds."""

import os
import re
from pathlib import Path
from random import Random

import pytest

GOLDEN = Path(__file__).parents[2] / "golden"
# The cases that span files, each of which becomes a folder of the project.
CASES = sorted(case for case in GOLDEN.glob("*/*/before") if len([*case.rglob("*.py")]) > 1)
SEEDS = range(int(os.environ.get("DEVICEFIX_TEST_SEEDS", "6")))
SWAPS = [
    ('device_map="auto"', "revision=None"),
    ("revision=None", 'device_map="auto"'),
    (r'"cuda(:\d)?"', '"cpu"'),
    ('"cpu"', '"cuda:1"'),
    (r"\.to\([^()]*\)|\.cuda\(\)", ""),
    (r"(?m)^( +return .*\))$", r"\1.cuda()"),
    (r"(?m)^( +return .*\))$", r"\1.cpu()"),
    (r"nn\.Module", "object"),
    (r"(?m)^(def|class) ", r"\1 renamed_"),
    ("renamed_", ""),
    (r"(?m)^(from|import) .*\n", ""),
    (r"(?m)^ {4,}\S.*\n", ""),
    (r"(?m)^( *)(?=\S)", r"\1# A comment.\n\n\1"),
    (r"\):\n", ")):\n"),
    (r"\)\):\n", "):\n"),
]


class Changes:
    def __init__(self, tree, rng):
        self.tree, self.rng, self.gone = tree, rng, {}

    def make_one(self):
        files = sorted(
            p.relative_to(self.tree.root).as_posix() for p in self.tree.root.rglob("*.py")
        )
        kinds = [self.edit] * 6 + [self.delete, self.rename, self.restore, self.restore, self.pack]
        self.rng.choice(kinds)(self.rng.choice(files))

    def edit(self, name):
        text = self.tree.read(name)
        found = [(match, new) for old, new in SWAPS for match in re.finditer(old, text)]
        if found:
            kind = self.rng.choice(sorted({(match.re.pattern, new) for match, new in found}))
            match, new = self.rng.choice([(m, n) for m, n in found if (m.re.pattern, n) == kind])
            self.tree.write({name: text[: match.start()] + match.expand(new) + text[match.end() :]})

    def delete(self, name):
        self.gone[name] = self.tree.read(name)
        (self.tree.root / name).unlink()

    def rename(self, name):
        folder, _, base = name.rpartition("/")
        choices = [base, f"{name[:-3]}/__init__.py", f"{folder or 'x'}/moved_{base}", f"src/{base}"]
        self.delete(name)
        self.tree.write({self.rng.choice(choices): self.gone[name]})

    def restore(self, _):
        if self.gone:
            self.tree.write(dict([self.gone.popitem()]))

    def pack(self, name):
        self.tree.write({Path(name).with_name("__init__.py").as_posix(): ""})


def assert_same(warm, cold):
    """A warm result may also hold work that an earlier scan needed, and this one puts off."""
    if warm.put_off or not cold.put_off:
        assert warm._asdict() == cold._asdict()
    else:
        for field in "findings", "traits", "links":
            first_part = getattr(cold, field)
            assert getattr(warm, field)[: len(first_part)] == first_part


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_results_equal_cold_ones(tree, seed):
    rng = Random(seed)
    for number, case in enumerate(rng.sample(CASES, 4)):
        files = case.rglob("*.py")
        tree.write({f"case{number}/{f.relative_to(case).as_posix()}": f.read_text() for f in files})
    changes, kept = Changes(tree, rng), tree.scan()
    assert kept.findings
    for _ in range(25):
        for _ in range(rng.choice([1, 1, 3])):
            changes.make_one()
        if rng.random() < 0.3:  # as when an edit interrupts the server
            kept = tree.scan(earlier=kept, until=lambda: True)
            continue
        cold, cached, kept = tree.scan(use_cache=False), tree.scan(), tree.scan(earlier=kept)
        for warm in cached, kept:
            assert (*warm[:3], warm.cuts) == (*cold[:3], cold.cuts)
            for path, record in cold.state.records.items():
                assert_same(warm.state.records[path].result, record.result)

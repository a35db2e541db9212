import subprocess
import sys

import pytest

from devicefix.files.source import SourceFile
from devicefix.rewrite import ruff_runner
from devicefix.rewrite.apply import Rewriter

ADD = ("add_keyword", "torch.ones(...", "device", "hidden_states.device")
GROWTH = len(", device=hidden_states.device")


def module(final_width, rest=""):
    """A formatted module whose last line has `final_width` columns after the edit."""
    name = "n" * (final_width - GROWTH - len("        mask = torch.ones()"))
    return f"{rest}class Block:\n    def forward(self):\n        mask = torch.ones({name})\n"


def evidence(width):
    """Lines that only a formatter of this width leaves as they are."""
    lines = (f"call(a, {'b' * (width - short - len('call(a, )'))})\n" for short in range(5))
    return "".join(lines) + "\n\n"


def is_wrapped(text):
    return "torch.ones(\n" in text


def passes_ruff(root, text, *flags):
    command = [sys.executable, "-m", "ruff", "format", "--no-cache", "--check", *flags]
    command += ["--stdin-filename", "a.py"]
    return (
        subprocess.run(command, cwd=root, input=text.encode(), capture_output=True).returncode == 0
    )


@pytest.mark.parametrize(
    "filler", ["", "def other():\n    return 1\n\n\n" * 100], ids=["short", "long"]
)
@pytest.mark.parametrize(
    ("files", "width"),
    [
        ({}, 88),
        ({"pyproject.toml": "[tool.ruff]\nline-length = 100"}, 100),
        ({"pyproject.toml": "[tool.black]\nline-length = 79"}, 79),
        ({"pyproject.toml": "[tool.black]\n[tool.ruff]\nline-length = 200"}, 88),
        ({"ruff.toml": "extend = 'base.toml'", "base.toml": "line-length = 110"}, 110),
        ({"pyproject.toml": "[tool.ruff\nbroken"}, 88),
    ],
)
def test_lines_wrap_at_the_configured_width(bench, files, width, filler):
    for final_width in (width, width + 1):
        text = bench.apply({**files, "a.py": module(final_width, filler)}, ADD)
        assert is_wrapped(text) == (final_width > width)
    assert passes_ruff(bench.root, text, "--isolated", f"--line-length={width}")


def test_the_nearest_configuration_counts(bench):
    files = {"ruff.toml": "line-length = 80", "sub/.ruff.toml": "line-length = 100"}
    assert not is_wrapped(bench.apply({**files, "sub/a.py": module(100)}, ADD, path="sub/a.py"))


@pytest.mark.parametrize("width", [79, 100, 119, 120])
def test_the_width_is_inferred_from_the_file(bench, width):
    wrapped = f"call(\n    a, {'b' * (width - 8)}\n)\n"
    for final_width in (width, width + 1):
        text = bench.apply({"a.py": module(final_width, wrapped + evidence(width))}, ADD)
        assert is_wrapped(text) == (final_width > width)
        assert passes_ruff(bench.root, text, f"--line-length={width}")


def test_the_width_is_inferred_from_the_neighbours(bench):
    files = {"a.py": module(119), "b.py": evidence(119)}
    assert not is_wrapped(bench.apply(files, ADD))


def test_a_file_that_suits_the_default_and_its_tree_still_suits_both(bench):
    text = bench.apply({"a.py": module(90), "b.py": evidence(119)}, ADD)
    assert passes_ruff(bench.root, text)
    assert passes_ruff(bench.root, text, "--line-length=119")


def test_lines_exempt_from_the_formatter_say_nothing_about_the_width(bench):
    exempt = f"# fmt: off\n{evidence(150)}# fmt: on\n"
    assert is_wrapped(bench.apply({"a.py": module(89, exempt)}, ADD))


def test_code_exempt_from_the_formatter_is_not_laid_out(bench):
    rest = "# fmt: off\n" + "y = 1\n" * 400
    assert not is_wrapped(bench.apply({"a.py": module(100, rest)}, ADD))


def test_a_line_that_has_become_short_is_joined(bench):
    before = f"model = load(\n    {'n' * 70}, device\n)\n"
    edit = ("remove_argument", "load(...", "device")
    assert bench.apply({"a.py": before}, edit) == f"model = load({'n' * 70})\n"


def test_other_options_of_the_formatter_hold(bench):
    config = "[format]\nquote-style = 'single'\nindent-style = 'tab'\n"
    before = module(100, "x = 'a'\n\n\n").replace("    ", "\t")
    text = bench.apply({"ruff.toml": config, "a.py": before}, ADD)
    assert is_wrapped(text)
    assert passes_ruff(bench.root, text)


def test_an_unformatted_file_is_not_restyled(bench):
    before = module(100, "x = {  'a':1 }\n")
    assert bench.apply({"a.py": before}, ADD) == before.replace(
        "n)", "n, device=hidden_states.device)"
    )


def test_in_a_nearly_formatted_file_only_the_changed_statement_is_laid_out(bench):
    rest = "x = {  'a':1 }\n" + "y = 1\n" * 100
    text = bench.apply({"a.py": module(100, rest)}, ADD)
    assert is_wrapped(text)
    assert text.startswith(rest + "class Block")


def test_a_statement_laid_out_by_hand_keeps_its_layout(bench):
    before = "y = 1\n" * 200 + "mask = torch.ones(1,\n                  2)\n"
    assert bench.apply({"a.py": before}, ADD).endswith(
        "2,\n                  device=hidden_states.device)\n"
    )


def test_many_files_share_one_process(bench, monkeypatch):
    launches, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: launches.append(a) or run(*a, **k))
    sources = [SourceFile(f"{n}.py", module(90 + n).encode()) for n in range(10)]
    rewriter = Rewriter()
    drafts = [rewriter.draft(source, [bench.edits(source, [ADD])]) for source in sources]
    rewriter.format(drafts)
    assert all(is_wrapped(draft.text) for draft in drafts)
    assert len(launches) == 1


def test_the_fix_is_made_without_the_formatter(bench, monkeypatch):
    monkeypatch.setattr(ruff_runner, "_command", lambda _: [str(bench.root / "missing")])
    assert "n, device=hidden_states.device)" in bench.apply({"a.py": module(100)}, ADD)

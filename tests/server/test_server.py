"""The language server, as an editor sees it."""

import pytest
from lsprotocol import types

FACTORY, MOVE = "tensor-factory", "dispatched-move"
BLOCK = """\
import torch


class Block(torch.nn.Module):
    def forward(self, x: torch.Tensor):
        offsets = torch.arange(4)
        return x + offsets
"""
FIXED = BLOCK.replace("arange(4)", "arange(4, device=x.device)")
LOADER = """\
from transformers import AutoModelForCausalLM


def load():
    return AutoModelForCausalLM.from_pretrained("m", device_map="auto")
"""
USER = 'from loader import load\n\nmodel = load()\nmodel.to("cuda:0")\n'
ASKER = """\
import torch


def ask(model):
    ids = torch.tensor([[1, 2]]).to("cuda:0")
    return model.generate(ids)
"""
MAIN = f"from asker import ask\n{USER}ask(model)\n"
DISPATCHED, PLAIN = 'device_map="auto"', 'revision="main"'


def fixes(actions):
    return [each for each in actions if each.kind == "quickfix" and "Ignore" not in each.title]


def test_a_finding_is_pushed_and_goes_with_its_quick_fix(plain_editor):
    editor = plain_editor
    editor.open("never_saved.py", BLOCK)
    [found] = editor.wait_for_push("never_saved.py", [FACTORY])
    assert editor.code_at("never_saved.py", found.range) == "torch.arange(4)"
    related = found.related_information[0].location
    assert editor.code_at(related.uri, related.range) == "return x + offsets"
    [fix] = fixes(editor.actions("never_saved.py", "arange"))
    assert fix.is_preferred
    editor.apply(fix)
    assert editor.text("never_saved.py") == FIXED
    editor.wait_for_push("never_saved.py", [])
    assert not (editor.root / "never_saved.py").exists()


def test_closing_a_file_clears_its_findings_and_forgets_its_edits(plain_editor):
    editor = plain_editor
    editor.write({"loader.py": LOADER.replace(DISPATCHED, PLAIN), "user.py": USER})
    editor.open("user.py")
    editor.open("loader.py", LOADER + BLOCK)
    editor.wait_for_push("user.py", [MOVE])
    editor.close("loader.py")
    editor.wait_for_push("user.py", [])
    editor.wait_for_push("loader.py", [])


def test_an_editor_that_pulls_is_told_when_another_file_matters(editor):
    editor.write({"loader.py": LOADER, "user.py": USER})
    editor.open("user.py")
    [found] = editor.pull("user.py")
    assert editor.uri("loader.py") in [each.location.uri for each in found.related_information]
    refreshes = editor.heard[types.WORKSPACE_DIAGNOSTIC_REFRESH]
    refreshes.clear()
    editor.replace("loader.py", DISPATCHED, PLAIN)
    editor.wait_for(lambda: refreshes)
    assert editor.rules("user.py") == []
    assert editor.uri("user.py") not in editor.pushed


def test_it_follows_files_and_configuration_on_disk(plain_editor):
    def change(files, rules):
        editor.write(files)
        event = types.FileEvent(editor.uri("loader.py"), types.FileChangeType.Changed)
        params = types.DidChangeWatchedFilesParams([event])
        editor.tell(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, params)
        editor.wait_for_push("user.py", rules)

    editor = plain_editor
    editor.open("user.py", USER)
    change({"loader.py": LOADER}, [MOVE])
    change({"pyproject.toml": f'[tool.devicefix]\nignore = ["{MOVE}"]\n'}, [])
    change({"pyproject.toml": ""}, [MOVE])
    change({"devicefix.toml": 'exclude = ["user.py"]\n'}, [])
    change({"devicefix.toml": ""}, [MOVE])
    (editor.root / "loader.py").unlink()
    change({}, [])
    change({"devicefix.toml": 'loaders = ["loader.load"]\n'}, [MOVE])


def test_it_asks_the_editor_to_watch_files(editor):
    [asked] = editor.wait_for(lambda: editor.heard[types.CLIENT_REGISTER_CAPABILITY])
    assert asked.registrations[0].method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES


def test_a_wrong_configuration_is_shown_once(editor):
    editor.write({"devicefix.toml": "selct = []\n"})
    editor.open("a.py", BLOCK)
    messages = editor.wait_for(lambda: editor.heard[types.WINDOW_SHOW_MESSAGE])
    editor.replace("a.py", "4", "5")
    assert editor.rules("a.py") == []
    editor.write({"devicefix.toml": ""})
    assert editor.rules("a.py") == [FACTORY]
    assert "unknown key 'selct'" in messages.pop().message


def test_a_quick_fix_spans_files(editor):
    editor.write({"loader.py": LOADER, "asker.py": ASKER, "main.py": MAIN})
    editor.open("main.py")
    [fix] = fixes(editor.actions("main.py", "model.to"))
    assert "also changes asker.py" in fix.title
    editor.apply(fix)
    assert "cuda" not in editor.text("main.py") + editor.text("asker.py")
    assert editor.rules("main.py") == editor.rules("asker.py") == []


@pytest.mark.parametrize("obstacle", ["excluded", "broken"])
def test_half_a_fix_is_never_offered(editor, obstacle):
    editor.write({"loader.py": LOADER, "asker.py": ASKER, "main.py": MAIN})
    editor.open("main.py")
    if obstacle == "excluded":
        editor.write({"devicefix.toml": 'exclude = ["asker.py"]\n'})
    else:
        editor.replace("asker.py", "def ask(", "def ask((")
    assert editor.rules("main.py") == [MOVE]
    assert fixes(editor.actions("main.py", "model.to")) == []
    assert editor.actions("main.py", "model.to", only=["source.fixAll"]) == []


@pytest.mark.parametrize("only", [None, ["source.fixAll"], ["source.fixAll.devicefix"]])
def test_fix_all_changes_other_files_only_as_this_one_needs(editor, only):
    editor.write({"loader.py": LOADER, "asker.py": ASKER + BLOCK, "main.py": MAIN + BLOCK})
    editor.open("main.py")
    [action] = editor.actions("main.py", "from asker", only)
    editor.apply(action)
    assert editor.rules("main.py") == []
    assert editor.rules("asker.py") == [FACTORY]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch.arange(4)  ", "torch.arange(4)  # devicefix: ignore[tensor-factory]"),
        ("torch.arange(4)  # why", "torch.arange(4)  # why  # devicefix: ignore[tensor-factory]"),
        (
            "torch.arange(4) \\\n * 2",
            "torch.arange(4) \\\n * 2  # devicefix: ignore[tensor-factory]",
        ),
        (
            "torch.arange(4)  # devicefix: ignore[pin-device] -- why",
            "torch.arange(4)  # devicefix: ignore[pin-device, tensor-factory] -- why",
        ),
    ],
)
def test_ignoring_a_finding(editor, before, after):
    editor.open("a.py", BLOCK.replace("torch.arange(4)", before))
    [action] = [each for each in editor.actions("a.py", "arange") if "Ignore" in each.title]
    editor.apply(action)
    assert editor.text("a.py") == BLOCK.replace("torch.arange(4)", after)
    assert editor.rules("a.py") == []


def test_text_that_does_not_parse_upsets_no_other_file(editor):
    editor.write({"loader.py": LOADER + BLOCK, "user.py": USER})
    editor.open("user.py")
    editor.replace("loader.py", "def load():", "def load(:")
    [hint] = editor.pull("loader.py")
    assert (hint.severity, hint.range.start.line) == (types.DiagnosticSeverity.Hint, 3)
    assert editor.actions("loader.py", "arange") == []
    assert editor.hover("loader.py", "offsets") is None
    assert editor.rules("user.py") == [MOVE]
    editor.replace("loader.py", "def load(:", "def load():")
    assert editor.rules("loader.py") == [FACTORY]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_positions_count_as_the_editor_counts(editor, line_end):
    def spelt(text):
        odd = text.replace("offsets =", '_ = "😀é"; offsets =').replace(
            "\n\n\n", "\n\f\n# \u2028\n"
        )
        return odd.replace("\n", line_end)

    editor.open("a.py", spelt(BLOCK).replace("(4)", "(44)"))
    editor.replace("a.py", "(44)", "(4)")
    [found] = editor.pull("a.py")
    assert editor.code_at("a.py", found.range) == "torch.arange(4)"
    assert "on the CPU" in editor.hover("a.py", "offsets")
    editor.apply(*fixes(editor.actions("a.py", "arange")))
    assert editor.text("a.py") == spelt(FIXED)


def test_a_buffer_keeps_its_declared_encoding(editor):
    header = "# coding: latin-1\n# é\n"
    editor.open("a.py", header + BLOCK)
    editor.apply(*fixes(editor.actions("a.py", "arange")))
    assert editor.text("a.py") == header + FIXED


def test_a_buffer_without_a_file_is_checked_alone(editor):
    editor.open("untitled:Untitled-1", BLOCK)
    editor.apply(*fixes(editor.actions("untitled:Untitled-1", "arange")))
    assert editor.text("untitled:Untitled-1") == FIXED


def test_installed_packages_are_left_alone(editor):
    editor.write({".venv/lib/site-packages/pkg/a.py": BLOCK})
    editor.open(".venv/lib/site-packages/pkg/a.py")
    assert editor.rules(".venv/lib/site-packages/pkg/a.py") == []


def test_a_notebook_is_checked_and_fixed_cell_by_cell(editor):
    editor.write({"loader.py": LOADER})
    imports, body = BLOCK.split("\n\n\n")
    _, first, second = editor.open_notebook(
        "n.ipynb", ("# Title (", "markdown"), (f"!pip list\n{imports}",), (f"%%time\n{body}",)
    )
    [found] = editor.wait_for_push(second, [FACTORY])
    assert editor.code_at(second, found.range) == "torch.arange(4)"
    assert "(cell 3, line 4)" in editor.hover(second, "offsets")
    editor.apply(*fixes(editor.actions(second, "arange")))
    assert editor.text(second) == "%%time\n" + FIXED.split("\n\n\n")[1]
    editor.wait_for_push(second, [])

    listed, items = editor.cells("n.ipynb", [(USER,)])
    array = types.NotebookCellArrayChange(2, 0, listed)
    structure = types.NotebookDocumentCellChangeStructure(array, did_open=items)
    editor.change_notebook(editor.uri("n.ipynb"), structure=structure)
    editor.wait_for_push(items[0].uri, [MOVE])
    assert editor.rules(first) == []


def test_the_last_of_many_quick_edits_wins(plain_editor):
    editor = plain_editor
    editor.write({"loader.py": LOADER, **{f"user_{n}.py": USER for n in range(40)}})
    editor.open("user_0.py")
    for _ in range(10):
        editor.replace("loader.py", DISPATCHED, PLAIN)
        editor.replace("loader.py", PLAIN, DISPATCHED)
    editor.wait_for_push("user_0.py", [MOVE])
    editor.replace("loader.py", DISPATCHED, PLAIN)
    editor.wait_for_push("user_0.py", [])
    editor.open("user_9.py")
    editor.wait_for_push("user_9.py", [])


def test_a_finding_that_a_distant_file_causes_arrives(plain_editor):
    editor = plain_editor
    editor.write({"loader.py": LOADER.replace(DISPATCHED, PLAIN), "asker.py": ASKER})
    editor.write({"z.py": MAIN, **{f"user_{n}.py": USER for n in range(20)}})
    editor.open("asker.py")
    editor.wait_for_push("asker.py", [])
    editor.replace("loader.py", PLAIN, DISPATCHED)
    [found] = editor.wait_for(lambda: editor.pushed[editor.uri("asker.py")].diagnostics)
    assert "cuda:0" in editor.code_at("asker.py", found.range)


def test_a_first_scan_shows_its_progress(editor):
    editor.write({f"a_{n}.py": "x = 1\n" for n in range(40)})
    editor.heard[types.PROGRESS].clear()
    editor.open("a_0.py")
    editor.pull("a_0.py")
    kinds = [each.value["kind"] for each in editor.heard[types.PROGRESS]]
    assert (kinds[0], kinds[1], kinds[-1]) == ("begin", "report", "end")


def test_flags_hold_and_a_plug_in_cannot_garble_the_messages(start, tmp_path):
    plugin = tmp_path / "loud.py"
    plugin.write_text(
        "from devicefix import Finding, Rule, span_of\n"
        "def check(file):\n"
        "    print('Content-Length: 5\\r\\n\\r\\n', flush=True)\n"
        "    yield Finding('loud', file.path, span_of(file.tree.body[0]), 'Loud.')\n"
        "RULE = Rule('loud', 'Prints.', check)\n"
    )
    editor = start("--plugin", str(plugin), "--select", "loud", "--stdio")
    editor.open("a.py", BLOCK)
    assert editor.rules("a.py") == ["loud"]


SCRIPT = """\
import torch
from loader import load
layer = torch.nn.Linear(2, 2)
print(layer)  # before
layer.to("cuda:1")
print(layer)  # after
model = load()
ones = torch.ones(2).cuda()
count = len([ones for ones in range(3)])
"""


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("offsets =", ["`offsets` is a tensor on the CPU", "`torch.arange(4)` (line 15)"]),
        ("x: torch", ["`x` is a tensor on the device that the caller chooses"]),
        ("layer)  # before", ["has not been moved", "(line 3)"]),
        ("layer)  # after", ["a module on `cuda:1`", "(line 5)"]),
        ("model =", ["accelerate spreads", "(loader.py, line 5)"]),
        ("ones =", ["a tensor on `cuda:0`", "`torch.ones(2).cuda()` (line 8)"]),
        ("ones for", None),
        ("count", None),
        ("import torch", None),
    ],
)
def test_hover(editor, code, words):
    editor.write({"loader.py": LOADER})
    editor.open("a.py", SCRIPT + BLOCK)
    answer = editor.hover("a.py", code)
    assert [word for word in words if word not in answer] == [] if words else answer is None

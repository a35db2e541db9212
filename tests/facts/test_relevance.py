"""The short cuts taken in a large project leave the findings as they are."""

from pathlib import Path
from textwrap import dedent

import pytest

from devicefix.codemods import builtin_rules
from devicefix.facts.analyser import Analyser
from devicefix.facts.domain.events import DeviceConflict
from devicefix.facts.project.modules import ModuleIndex
from devicefix.facts.project.prefilter.depths import Depth
from devicefix.facts.project.prefilter.relevance import Relevance
from devicefix.facts.project_conditions import conclude
from devicefix.files.project import Project
from devicefix.model.rules import AnalysisOptions, Rule

GOLDEN = Path(__file__).parents[2] / "golden"
INPUTS = sorted([*GOLDEN.glob("*/*/before"), *GOLDEN.glob("*/*/after")])
NO_OPTIONS = AnalysisOptions()

LOADER = """
    from transformers import AutoModelForCausalLM

    def load():
        return AutoModelForCausalLM.from_pretrained("name").cuda()
"""
ENCODER = """
    from transformers import AutoTokenizer

    def encode(text):
        return AutoTokenizer.from_pretrained("name")(text, return_tensors="pt")
"""
HELPERS = """
    import torch

    def make_mask(size):
        return torch.ones(size, size)

    def add_noise(x: torch.Tensor):
        return x + torch.ones(3)
"""
LIBRARY = {"app/__init__.py": "", "app/loading.py": LOADER, "app/text.py": ENCODER}


@pytest.fixture
def project_of(tmp_path):
    def make(files):
        overlay = {path: dedent(text).encode() for path, text in files.items()}
        return Project(tmp_path, overlay=overlay)

    return make


def results(project, exhaustive, paths=None, options=NO_OPTIONS):
    analyser = Analyser(project, builtin_rules(), options, exhaustive=exhaustive)
    found = {
        path: analyser.analyse(path) for path in paths or project.paths if analyser.wants(path)
    }
    assert not any(result.problems for result in found.values())
    return found


def rules_found(project, options=NO_OPTIONS):
    """The same with and without short cuts."""
    findings = conclude(results(project, False, options=options).values())
    assert findings == conclude(results(project, True, options=options).values())
    return [finding.rule for finding in findings]


def depth_of(project, path):
    index = ModuleIndex(project)
    return Relevance(index, frozenset()).judge(index.load(path))[0]


@pytest.mark.parametrize("root", INPUTS, ids=lambda root: "/".join(root.parts[-3:]))
def test_golden_findings_are_those_of_the_exhaustive_run(root):
    project = Project(root)
    assert conclude(results(project, False).values()) == conclude(results(project, True).values())


@pytest.mark.parametrize(
    ("imports", "load", "more"),
    [
        ("from app.loading import load", "load", {}),
        ("from app.loading import load as get", "get", {}),
        ("from app.loading import *", "load", {}),
        ("from app import loading", "loading.load", {}),
        ("import app.loading", "app.loading.load", {}),
        ("import app.loading as source", "source.load", {}),
        ("from app import load", "load", {"app/__init__.py": "from .loading import load"}),
        ("from app import load", "load", {"app/__init__.py": "from .loading import *"}),
        ("import app", "app.load", {"app/__init__.py": "from .loading import load"}),
        ("from mid import get", "get", {"mid.py": "from app.loading import load\nget = load"}),
        (
            "from mid import get",
            "get",
            {"mid.py": "def get():\n    from app.loading import load\n    return load()"},
        ),
        (
            "from mid import Store",
            "Store().get",
            {"mid.py": "from app import loading\nclass Store:\n def get(_): return loading.load()"},
        ),
    ],
)
def test_file_that_only_joins_what_others_make(project_of, imports, load, more):
    main = f"{imports}\nfrom app.text import encode\n{load}().generate(**encode('hello'))\n"
    assert rules_found(project_of({**LIBRARY, **more, "main.py": main})) == ["unmoved-input"]


def test_file_of_another_framework_that_uses_a_model(project_of):
    main = """
        import tensorflow
        from app.loading import load
        from transformers import AutoTokenizer
        load().generate(**AutoTokenizer.from_pretrained("name")("hello", return_tensors="pt"))
    """
    assert rules_found(project_of({**LIBRARY, "main.py": main})) == ["unmoved-input"]


@pytest.mark.parametrize("others", [[], [Rule("other", "", lambda facts: ())]])
def test_tensors_of_another_framework_are_left_alone(project_of, others):
    text = '"""Like `import torch`."""\nimport tensorflow as tf\n'
    text += "class Step(Base):\n def __call__(self, x: tf.Tensor): return x.numpy()"
    analyser = Analyser(project_of({"a.py": text}), [*builtin_rules(), *others], NO_OPTIONS)
    assert analyser.wants("a.py") == bool(others)
    assert not others or not analyser.analyse("a.py").findings


def test_declared_loader(project_of):
    main = """
        from outside import fetch
        from app.text import encode
        fetch().generate(**encode("hello"))
    """
    options = AnalysisOptions(loaders=("outside.fetch",))
    assert rules_found(project_of({**LIBRARY, "main.py": main}), options) == ["unmoved-input"]


def test_tensor_argument_meets_the_result_of_another_file(project_of):
    files = {
        "helpers.py": HELPERS.partition("def add_noise")[0],
        "wrap.py": "from helpers import make_mask\ndef mask(n): return make_mask(n)",
        "main.py": "from wrap import mask\ndef masked(x): return x.unsqueeze(0) * mask(3)",
    }
    assert rules_found(project_of(files)) == ["tensor-factory"]


def test_argument_that_only_its_name_shows_to_be_a_tensor(project_of):
    files = {
        "helpers.py": HELPERS.partition("def add_noise")[0],
        "main.py": "from helpers import make_mask\ndef hide(logits): return logits + make_mask(3)",
    }
    assert rules_found(project_of(files)) == ["tensor-factory"]


def test_registry_of_classes_is_not_read(project_of):
    files = {f"m{n}.py": f"class Net{n}: ..." for n in range(20)}
    imports = "".join(f"from m{n} import Net{n}\n" for n in range(20))
    table = ", ".join(f"('{n}', Net{n})" for n in range(20))
    project = project_of({**files, "main.py": f"{imports}KINDS = [{table}]\nNet3().to(0)"})
    assert results(project, True, ["main.py"])["main.py"].depends_on == ("m3.py",)


def test_caller_without_a_gpu_still_shows_that_a_helper_works(project_of):
    main = "import torch\nfrom helpers import add_noise\nadd_noise(torch.zeros(3))"
    assert rules_found(project_of({"helpers.py": HELPERS})) == ["tensor-factory"]
    assert rules_found(project_of({"helpers.py": HELPERS, "main.py": main})) == []


def test_subclass_of_a_module_needs_no_word_of_torch(project_of):
    base = """
        import torch
        class Base(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.inner = torch.nn.Linear(3, 3)
                self.table = torch.ones(3)
    """
    child = """
        from base import Base
        class Child(Base):
            def project(self):
                return self.inner(self.table)
    """
    assert rules_found(project_of({"base.py": base, "child.py": child})) == ["module-cache"]


@pytest.mark.parametrize(
    ("text", "depth"),
    [
        ('"""Runs on a cuda device."""\nimport json\ndef read(): ...  # no torch\n', Depth.CLASSES),
        ("import torch\ndef size(): return torch.zeros(3)", Depth.OWN_CODE),
        ("def send(batch, where): return batch.to(where)", Depth.EVERYTHING),
        ('A = \'"""\'\nx.cuda()\ndef f():\n    """Text."""', Depth.EVERYTHING),
        ("from app.text import encode\nencode('hello')", Depth.CLASSES),
        ("from app.loading import load\nload()", Depth.EVERYTHING),
    ],
)
def test_depth(project_of, text, depth):
    assert depth_of(project_of({**LIBRARY, "main.py": text}), "main.py") is depth


CYCLE = {
    "a.py": "import b\ndef first(): return b.second()",
    "b.py": "import a, c\ndef second(): return a.first() or c.third()",
    "c.py": "def third(): return 3",
    "broken.py": "def (",
    "main.py": "import a\nfrom broken import part\na.first(part)",
}


def test_skipped_file_depends_on_all_that_allowed_the_skip(project_of):
    result = results(project_of(CYCLE), False, ["b.py", "main.py"])["main.py"]
    assert result.depends_on == ("a.py", "b.py", "broken.py", "c.py")


@pytest.mark.parametrize("third", ["3", "'cuda'"])
def test_results_do_not_depend_on_the_order_of_files(project_of, third):
    project = project_of({**CYCLE, "c.py": f"def third(): return {third}"})
    paths = ["a.py", "b.py", "c.py", "main.py"]
    alone = {path: results(project, False, [path])[path] for path in paths}
    assert results(project, False, paths) == results(project, False, paths[::-1]) == alone


def test_other_rules_see_every_file_in_full(project_of):
    main = "import jax\nimport json\nfrom lib import make\ndef read(): return json.loads(make())"
    project = project_of({"main.py": main, "lib.py": "def make(): return '1'"})
    seen = []

    def look(facts):
        seen.extend(facts.calls("json.loads"))
        return ()

    def ask(facts):
        facts.events(DeviceConflict)
        seen.extend(sorted(facts.analysis.resolver.files_read))
        return ()

    rules = [*builtin_rules(), Rule("look", "", look), Rule("ask", "", ask)]
    analyser = Analyser(project, rules, NO_OPTIONS, exhaustive=False)
    assert analyser.wants("main.py")
    assert not analyser.analyse("main.py").problems
    assert [getattr(item, "lineno", item) for item in seen] == [4, "lib.py", "main.py"]

"""What one file learns from others, with shared summaries and without."""

from pathlib import Path
from random import Random
from textwrap import dedent

import pytest

from devicefix.codemods import builtin_rules
from devicefix.facts.analyser import Analyser
from devicefix.facts.project_conditions import Conclusion
from devicefix.facts.summaries import functions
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


def results(project, shared, paths=None, options=NO_OPTIONS):
    analyser = Analyser(project, builtin_rules(), options, shares_summaries=shared)
    found = {
        path: analyser.analyse(path) for path in paths or project.paths if analyser.wants(path)
    }
    assert not any(result.problems for result in found.values())
    return found


def rules_found(project, options=NO_OPTIONS):
    """The same with and without shared summaries."""
    findings = Conclusion(results(project, False, options=options)).findings()
    assert findings == Conclusion(results(project, True, options=options)).findings()
    return [finding.rule for finding in findings]


@pytest.mark.parametrize("root", INPUTS, ids=lambda root: "/".join(root.parts[-3:]))
def test_golden_findings_do_not_depend_on_sharing(root):
    project = Project(root)
    assert (
        Conclusion(results(project, False)).findings()
        == Conclusion(results(project, True)).findings()
    )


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
    [used] = results(project, True, ["main.py"])["main.py"].depends_on
    assert used.path == "m3.py"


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


def test_a_function_is_summarised_once_for_all_the_files_that_call_it(project_of, monkeypatch):
    runs, start = [], functions.start_generic
    monkeypatch.setattr(functions, "start_generic", lambda *a: runs.append(a[1]) or start(*a))
    user = "from helpers import make_mask\ndef masked(x): return x.unsqueeze(0) * make_mask(3)"
    users = {f"user{n}.py": user for n in range(5)}
    found = results(project_of({"helpers.py": HELPERS, **users}), True, users)
    assert all(result.findings for result in found.values())
    assert [function.node.name for function in runs].count("make_mask") == 1


def test_what_one_file_does_to_a_result_is_not_seen_by_the_next(project_of):
    files = {
        "parts.py": """
            import torch
            class Holder(torch.nn.Module):
                def __init__(self):
                    super().__init__()
                    self.layer = torch.nn.Linear(2, 2)
        """,
        "a.py": "from parts import Holder\nHolder().layer.cuda()",
        "b.py": "import torch, parts\nparts.Holder().layer(torch.ones(2))",
    }
    assert_any_order(project_of(files))


def test_a_global_that_the_caller_moves_is_moved_for_the_callee(project_of):
    files = {
        "net.py": "import torch\nlayer = torch.nn.Linear(2, 2)\ndef weight(): return layer.weight",
        "main.py": "import torch, net\nnet.layer.cuda()\nnet.weight() + torch.ones(2, 2)",
    }
    assert len(rules_found(project_of(files))) == 1


def assert_any_order(project):
    paths = list(project.paths)
    alone = {path: results(project, True, [path])[path] for path in paths}
    for order in paths, paths[::-1]:
        assert results(project, True, order) == alone


@pytest.mark.parametrize("seed", range(25))
def test_results_do_not_depend_on_the_order_of_files(project_of, seed):
    """The functions call each other at random, so that their cycles cross."""
    rng, names = Random(seed), [f"m{n}" for n in range(7)]
    ends = ["torch.ones(3)", "x", "torch.ones(3).cuda()"]
    files = {}
    for name in names:
        calls = [f"{other}.f(x)" for other in rng.sample(names, rng.randint(0, 3))]
        files[f"{name}.py"] = f"""
            import torch, {", ".join(names)}
            def f(x: torch.Tensor):
                return {" + ".join([*calls, rng.choice(ends)])}
        """
    assert_any_order(project_of(files))


def test_a_chain_through_many_files_needs_no_deep_stack(project_of):
    files = {f"m{n}.py": f"import m{n + 1}\ndef f(): return m{n + 1}.f()" for n in range(100)}
    files["m100.py"] = "import torch\ndef f(): return torch.ones(3)"
    files["main.py"] = "import m0\ndef g(x): return x.unsqueeze(0) * m0.f()"
    assert results(project_of(files), True, ["main.py"])["main.py"].findings

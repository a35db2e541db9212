import ast

import pytest

from devicefix.config.settings import Settings
from devicefix.engine.plan.planner import plan_fixes
from devicefix.files.project import Project
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule


def rule(name, edit=None, needs=(), provides=(), safe=True):
    """Finds the calls of the function with its name. The default fix upper-cases it."""

    def check(facts):
        for node in ast.walk(facts.tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == name:
                edits = (
                    edit(facts.edit, node)
                    if edit
                    else [facts.edit.replace(node.func, name.upper())]
                )
                fix = Fix("Mend it.", tuple(edits), safe, needs) if edits else None
                yield Finding(name, facts.path, span_of(node), "Wrong.", fix=fix, provides=provides)

    return Rule(
        name, f"Summary of {name}.\n\n## Cause\nWhy {name}\nfails.\n\n## Before\nNo.", check
    )


class Tree:
    rule = staticmethod(rule)

    def __init__(self, root):
        self.root = root

    def write(self, **files):
        for name, text in files.items():
            (self.root / f"{name}.py").write_text(text)

    @property
    def project(self):
        return Project(self.root)

    def plan(self, *rules, targets=None, project=None, **options):
        given = {name: options.pop(name) for name in Settings._fields if name in options}
        project = project or self.project
        settings = Settings(jobs=1, use_cache=False, **given)
        return plan_fixes(project, settings, targets or project.paths, rules=rules, **options)

    @staticmethod
    def texts(changes):
        return {change.path.removesuffix(".py"): change.after.decode() for change in changes}


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)

import ast

import pytest

from devicefix.engine.plan import planner as planning
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule
from devicefix.plugins.kinds import Transform


def becomes(code):
    return lambda edit, call: [edit.replace(call, code)]


def test_a_fix_that_lost_a_conflict_is_made_in_the_next_pass(tree):
    tree.write(a="outer(inner(1))\n")
    plan = tree.plan(tree.rule("outer", becomes("OUTER(0, inner(1))")), tree.rule("inner"))
    assert tree.texts(plan.changes) == {"a": "OUTER(0, INNER(1))\n"}
    assert [(each.rule, each.span.column) for each in plan.fixed] == [("outer", 0), ("inner", 6)]
    assert plan.remaining == plan.held == ()


def test_a_finding_that_another_fix_removes_counts_as_fixed(tree):
    tree.write(a="outer(inner(1))\n")
    plan = tree.plan(tree.rule("outer", becomes("x")), tree.rule("inner"))
    assert (len(plan.fixed), plan.remaining) == (2, ())


def test_findings_that_a_fix_brings_to_light_are_fixed(tree):
    tree.write(a="first()\n")
    rules = tree.rule("first", becomes("second()")), tree.rule("second")
    plan = tree.plan(*rules)
    assert tree.texts(plan.changes) == {"a": "SECOND()\n"}
    assert tree.plan(*rules, project=tree.project.with_overlay(plan.changes)).changes == ()


def test_a_fix_that_does_not_end_its_finding_is_made_once(tree):
    tree.write(a="one()\n")
    plan = tree.plan(tree.rule("one", lambda edit, call: [edit.append(call, ".x")]))
    assert tree.texts(plan.changes) == {"a": "one().x\n"}
    assert "made once" in plan.held[0].reason


def test_the_passes_are_capped(tree):
    tree.write(a="one(0)\n")
    count = tree.rule(
        "one", lambda edit, call: [edit.replace(call, f"one({call.args[0].value + 1})")]
    )
    plan = tree.plan(count)
    assert tree.texts(plan.changes) == {"a": f"one({planning.MOST_PASSES})\n"}
    assert "keep leading to new findings" in plan.held[0].reason


def test_fixes_that_need_each_other_and_conflict_are_both_held(tree):
    tree.write(a="outer(inner(1))\n")
    outer = tree.rule("outer", becomes("x"), needs=("i",), provides=("o",))
    plan = tree.plan(outer, tree.rule("inner", needs=("o",), provides=("i",)))
    assert plan.changes == ()
    assert len(plan.held) == 2


def test_a_long_chain_of_fixes_is_made_in_one_plan(tree):
    tree.write(a="one(0)\n")

    def step(edit, call):
        number = call.args[0].value + 1
        return [edit.replace(call, f"one({number})" if number < 30 else "done()")]

    plan = tree.plan(tree.rule("one", step))
    assert tree.texts(plan.changes)["a"].startswith("done()\n")
    assert plan.remaining == ()


def test_remaining_findings_are_placed_in_the_old_and_the_new_text(tree):
    tree.write(a="one()\nx = kept()\n")
    plan = tree.plan(tree.rule("one", becomes("f(\n    1,\n)")), tree.rule("kept", safe=False))
    assert [each.span for each in plan.remaining] == [(2, 4, 2, 10)]
    assert [each.span for each in plan.remaining_after] == [(4, 4, 4, 10)]


def replayed(tree, plan):
    """The text of a.py after each step, checking that the steps follow on from each other."""
    files = {change.path: change.before for change in plan.changes}
    states = []
    for step in plan.steps:
        for change in step.changes:
            assert files[change.path] == change.before
            files[change.path] = change.after
        states.append((step.name, files["a.py"].decode()))
    assert files == plan.overlay
    return states


def test_a_series_has_a_step_for_each_rule_with_providers_first(tree):
    tree.write(a="alpha(zeta())\n", b="zeta()\n")
    rules = tree.rule("alpha", needs=("k",)), tree.rule("zeta", provides=("k",))
    plan = tree.plan(*rules, series=True)
    assert replayed(tree, plan) == [("zeta", "alpha(ZETA())\n"), ("alpha", "ALPHA(ZETA())\n")]
    assert plan.changes == tree.plan(*rules).changes
    assert plan.steps[0].message == (
        "Fix device placement: zeta\n\nSummary of zeta.\n\nWhy zeta fails.\n\n"
        "Made by devicefix: 2 fixes of the rule zeta."
    )


def test_fixes_that_need_each_other_share_a_step(tree):
    tree.write(a="one()\n", b="two()\n")
    one = tree.rule("one", needs=("2",), provides=("1",))
    (step,) = tree.plan(one, tree.rule("two", needs=("1",), provides=("2",)), series=True).steps
    assert [change.linked for change in step.changes] == [("b.py",), ("a.py",)]
    assert "1 fix of two" in " ".join(step.message.split())


def test_a_rule_that_is_needed_in_two_passes_still_has_one_step(tree):
    tree.write(a="outer(inner(1))\ninner(2)\n")
    plan = tree.plan(tree.rule("inner"), tree.rule("outer", becomes("f(inner(1))")), series=True)
    assert replayed(tree, plan) == [
        ("outer", "f(inner(1))\ninner(2)\n"),
        ("inner", "f(INNER(1))\nINNER(2)\n"),
    ]


def test_plans_can_be_chained(tree):
    tree.write(a="one()\ntwo()\nkept()\n", b="two()\n")
    first = tree.plan(tree.rule("one", becomes("f(\n    1,\n)")), series=True)
    changed = tree.project.with_overlay(first.changes)
    second = tree.plan(
        tree.rule("two"), tree.rule("kept", safe=False), project=changed, series=True
    )
    plan = first.then(second)
    assert [name for name, _ in replayed(tree, plan)] == ["one", "two"]
    assert plan.changes[0].before == b"one()\ntwo()\nkept()\n"
    assert [each.span.line for each in (*plan.remaining, *plan.remaining_after)] == [3, 5]


def rename(path, text):
    print("chatter")
    return text.replace("ONE", "uno")


RENAME = Transform("rename", "Speak Spanish.", rename)


def test_transforms_run_after_the_rules_as_steps_of_their_own(tree, capsys):
    tree.write(
        a="one()\n", b="# @generated\nONE()\n", c="# devicefix: ignore-file[rename]\nONE()\n"
    )
    plan = tree.plan(tree.rule("one"), transforms=[RENAME], series=True, unsafe_fixes=True)
    assert replayed(tree, plan) == [("one", "ONE()\n"), ("rename", "uno()\n")]
    assert list(plan.overlay) == ["a.py"]
    assert plan.steps[1].message == "Apply rename\n\nSpeak Spanish."
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "options",
    [
        {"unsafe_fixes": False},
        {"ignore": ("rename",)},
        {"per_file_ignores": (("a.py", ("rename",)),)},
        {"review": lambda *_: False},
    ],
)
def test_a_transform_can_be_turned_down(tree, options):
    tree.write(a="ONE()\n")
    assert tree.plan(transforms=[RENAME], **{"unsafe_fixes": True, **options}).changes == ()


@pytest.mark.parametrize(
    ("run", "cause"), [(lambda *_: "(", "syntax error"), (lambda *_: 1 / 0, "crash")]
)
def test_a_failing_transform_leaves_the_file_to_the_other_steps(tree, run, cause):
    tree.write(a="one()\n")
    transforms = [Transform("bad", "", run), RENAME]
    plan = tree.plan(tree.rule("one"), transforms=transforms, unsafe_fixes=True)
    assert tree.texts(plan.changes) == {"a": "uno()\n"}
    assert cause in plan.problems[0].cause


def test_one_finding_may_need_the_same_code_at_several_places(tree):
    tree.write(a="source()\nuse(x)\nuse(x)\n")

    def check(facts):
        source, *uses = (statement.value for statement in facts.tree.body)
        for use in [use for use in uses if facts.source(use) == "use(x)"][:1]:
            fix = Fix("Move it.", (facts.edit.append(use.args[0], ".to(d)"),))
            yield Finding("one", facts.path, span_of(source), "Wrong.", fix=fix)

    plan = tree.plan(Rule("one", "", check))
    assert tree.texts(plan.changes) == {"a": "source()\nuse(x.to(d))\nuse(x.to(d))\n"}
    assert plan.remaining == ()


def test_copies_of_one_function_are_fixed_in_one_pass(tree, monkeypatch):
    monkeypatch.setattr(planning, "MOST_PASSES", 1)
    text = "".join(f"class C{n}:\n    def run(self):\n        first()\n\n\n" for n in range(3))
    tree.write(a=text + "pass\n" * 2000)
    plan = tree.plan(tree.rule("first", becomes("second()")))
    assert tree.texts(plan.changes)["a"].count("second()") == 3


def test_a_finding_in_code_that_a_fix_moves_is_not_counted_as_fixed(tree):
    def hoist(edit, call):
        statement = ast.parse(tree_text).body[0]
        return [edit.insert_before(statement, "named = inner(1)"), edit.replace(call, "named")]

    tree_text = "print(outer(\n    inner(\n        1\n    )\n))\n"
    tree.write(a=tree_text)
    plan = tree.plan(tree.rule("outer", hoist), tree.rule("inner", lambda edit, call: None))
    assert [each.rule for each in plan.fixed] == ["outer"]
    assert [(each.rule, each.span.line) for each in plan.remaining] == [("inner", 2)]

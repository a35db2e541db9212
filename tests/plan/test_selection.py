import pytest

from devicefix.engine.plan.planner import StopReview, preview
from devicefix.model.edits import Editor


@pytest.fixture
def pair(tree):
    """`move` in a.py may be fixed only along with `feed` in b.py."""
    tree.write(a="move()\n", b="feed()\n")
    return tree.rule("move", needs=("model",)), tree.rule("feed", provides=("model",))


def test_unsafe_fixes_are_made_only_on_request(tree):
    tree.write(a="one()\ntwo()\n")
    rules = tree.rule("one"), tree.rule("two", safe=False)
    plan = tree.plan(*rules)
    assert tree.texts(plan.changes) == {"a": "ONE()\ntwo()\n"}
    assert [each.rule for each in plan.fixed] == ["one"]
    assert [each.rule for each in plan.remaining] == ["two"]
    assert plan.held == plan.problems == plan.steps == ()
    assert tree.texts(tree.plan(*rules, unsafe_fixes=True).changes) == {"a": "ONE()\nTWO()\n"}


def test_an_unselected_provider_is_pulled_in_and_linked(tree, pair):
    plan = tree.plan(*pair, select=("move",))
    assert tree.texts(plan.changes) == {"a": "MOVE()\n", "b": "FEED()\n"}
    assert [change.linked for change in plan.changes] == [("b.py",), ("a.py",)]
    assert [[each.rule for each in group] for group in plan.groups] == [["move", "feed"]]


def test_a_provider_can_be_fixed_alone(tree, pair):
    assert tree.texts(tree.plan(*pair, select=("feed",)).changes) == {"b": "FEED()\n"}


@pytest.mark.parametrize(
    ("text", "provider", "options", "why"),
    [
        ("feed()", {}, {"ignore": ("feed",)}, "is ignored"),
        ("feed()", {}, {"per_file_ignores": (("b.py", ("feed",)),)}, "is ignored"),
        ("feed()  # devicefix: ignore[feed]", {}, {}, "is suppressed"),
        ("feed()  # devicefix: ignore[feed]", {}, {"select": ("move",)}, "is suppressed"),
        ("# @generated\nfeed()", {}, {}, "is generated"),
        ("feed()", {}, {"targets": ["a.py"]}, "is outside the targets"),
        ("feed()", {"safe": False}, {}, "has only an unsafe fix"),
        ("feed()", {"edit": lambda *_: []}, {}, "has no fix"),
        ("feed()", {}, {"review": lambda finding, _: finding.rule == "move"}, "was declined"),
        ("feed()", {"edit": lambda edit, call: [edit.append(call, "(")]}, {}, "syntax error"),
    ],
)
def test_a_provider_that_stays_holds_the_fix_back(tree, pair, text, provider, options, why):
    tree.write(b=text + "\n")
    plan = tree.plan(pair[0], tree.rule("feed", provides=("model",), **provider), **options)
    assert plan.changes == plan.fixed == ()
    finding, reason = plan.held[0]
    assert finding.rule == "move"
    assert finding in plan.remaining
    assert "`feed` at b.py" in reason
    assert why in reason


def test_needs_are_followed_through_a_chain(tree, pair):
    tree.write(c="last()\n")
    middle = tree.rule("feed", provides=("model",), needs=("more",))
    plan = tree.plan(pair[0], middle, tree.rule("last", provides=("more",), safe=False))
    assert plan.changes == ()
    assert ["`last` at c.py:1" in reason for _, reason in plan.held] == [True, True]


def test_a_pulled_in_provider_goes_when_its_needer_fails(tree, pair):
    broken = tree.rule("move", lambda edit, call: [edit.append(call, "(")], needs=("model",))
    assert tree.plan(broken, pair[1], select=("move",)).changes == ()


def in_both_files(code):
    def edit(own, call):
        return [own.replace(call.func, "DONE"), Editor("b.py").replace(call.func, code)]

    return edit


def test_a_fix_that_fails_in_one_file_is_made_in_none(tree):
    tree.write(a="move()\none()\n", b="four()\none()\n", c="one()\n")
    plan = tree.plan(tree.rule("move", in_both_files("(")), tree.rule("one"))
    assert tree.texts(plan.changes) == {"a": "move()\nONE()\n", "c": "ONE()\n"}
    assert [problem.path for problem in plan.problems] == ["b.py"]
    assert [(each.path, each.rule) for each in plan.remaining] == [
        ("a.py", "move"),
        ("b.py", "one"),
    ]


def test_a_file_that_a_rule_crashes_on_is_left_untouched(tree):
    tree.write(a="one()\nbad()\n", b="one()\n")
    plan = tree.plan(tree.rule("one"), tree.rule("bad", lambda *_: 1 / 0))
    assert tree.texts(plan.changes) == {"b": "ONE()\n"}
    assert [problem.path for problem in plan.problems] == ["a.py"]


def test_a_fix_never_reaches_outside_the_targets(tree):
    tree.write(a="move()\n", b="four()\n")
    rule = tree.rule("move", in_both_files("x"))
    assert tree.texts(tree.plan(rule).changes) == {"a": "DONE()\n", "b": "x()\n"}
    plan = tree.plan(rule, targets=["a.py"])
    assert plan.changes == ()
    assert plan.held[0].reason == "it would change b.py, which is outside the targets"


def test_a_fix_that_does_not_fit_its_place_spares_the_others(tree):
    tree.write(a="f'{one()=}'\none()\n")
    plan = tree.plan(tree.rule("one"))
    assert tree.texts(plan.changes) == {"a": "f'{one()=}'\nONE()\n"}
    assert plan.problems == ()
    assert "f-string" in plan.held[0].reason


def test_review_sees_providers_first_and_then_the_whole(tree, pair):
    seen = []
    plan = tree.plan(
        *pair, review=lambda f, changes: not seen.append((f.rule, tree.texts(changes)))
    )
    assert seen == [("feed", {"b": "FEED()\n"}), ("move", {"a": "MOVE()\n", "b": "FEED()\n"})]
    assert preview(tree.project, plan.groups[0]) == plan.changes


def test_a_declined_fix_is_not_offered_again_on_the_new_text(tree):
    tree.write(a="gone()\nf(one(1), one(2))\n")
    asked = []

    def review(finding, _):
        asked.append(finding.span[:2])
        return finding.span[:2] != (2, 10)

    gone = tree.rule("gone", lambda edit, call: [edit.replace(call, "a_longer_name(\n)")])
    plan = tree.plan(gone, tree.rule("one"), review=review)
    assert asked == [(1, 0), (2, 2), (2, 10)]
    assert tree.texts(plan.changes)["a"].endswith("f(ONE(1), one(2))\n")


def test_stopping_a_review_keeps_what_was_accepted(tree):
    tree.write(a="one(1)\none(2)\none(3)\n")
    asked = []

    def review(finding, _):
        asked.append(finding.span.line)
        if len(asked) == 2:
            raise StopReview
        return True

    plan = tree.plan(tree.rule("one"), review=review)
    assert asked == [1, 2]
    assert tree.texts(plan.changes) == {"a": "ONE(1)\none(2)\none(3)\n"}

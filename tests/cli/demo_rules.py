"""A plug-in with one rule for each kind of fix, so that these tests outlive a rule's wording."""

from devicefix import Evidence, Finding, Fix, Rule, span_of


def rule(function, safe=True, needs=(), provides=()):
    name = f"{function}-call"

    def check(facts):
        for call in facts.calls(f"lib.{function}"):
            edit = facts.edit.add_keyword(call, "ok", "True")
            fix = None if safe is None else Fix("pass ok=True", (edit,), safe, needs)
            evidence = (Evidence(facts.path, 1, "the file starts here"),)
            if not call.keywords:
                message = f"{function} is not ok"
                yield Finding(name, facts.path, span_of(call), message, evidence, fix, provides)

    return Rule(name, f"A call of {function} lacks ok.\n\n## Cause\nIt was forgotten.", check)


def crash(facts):
    if any(facts.calls("lib.crash")):
        raise ZeroDivisionError("on purpose")
    return ()


RULES = [
    rule("plain"),
    rule("other"),
    rule("risky", safe=False, provides=("risk",)),
    rule("hopeless", safe=None),
    rule("needy", needs=("risk",)),
    Rule("crash-call", "Crashes.", crash),
]

"""A move does nothing, or turns a parameter into a plain tensor.

## Cause
Unlike a module's, a tensor's `.to()` returns a copy and leaves the original where it was. On a new
`nn.Parameter` that copy is a plain tensor, which the module does not move, train or save.

## Before
```python
def step(x: torch.Tensor, device):
    x.to(device)
    return x
```

## After
```python
def step(x: torch.Tensor, device):
    x = x.to(device)
    return x
```

## Safety
Keeping the result is safe where the tensor goes on to a module or meets another tensor on a GPU,
and unsafe otherwise, as the code may rely on its staying. Moving inside `nn.Parameter(...)` is
unsafe: the parameter is then trained, and appears in the state dict.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from devicefix.facts.events import TensorMove
from devicefix.facts.faults import company
from devicefix.facts.file_facts import FileFacts
from devicefix.facts.syntax import dotted_name, last_name, receiver_of
from devicefix.model.findings import Finding, Fix
from devicefix.model.rules import Rule

from ._findings import editor, quote, report


def check(facts: FileFacts) -> Iterator[Finding]:
    moves = facts.events(TensorMove)
    followed = {move.site.node for move in moves if move.site.frame.caller}
    for move in moves:
        if move.site.node in followed and not move.site.frame.caller and not _is_needed(move):
            continue  # the callers tell more
        receiver, proof = receiver_of(move.site.node), move.tensor.proof
        if isinstance(receiver, ast.Call) and last_name(receiver) == "Parameter":
            yield from _moved_parameter(move, receiver)
        elif (
            receiver
            and isinstance(move.site.statement, ast.Expr)
            and move.tensor.role != "parameter"
        ):
            if proof is None or (
                proof.holds(strictly=True) and not proof.called and not proof.mixed
            ):
                yield from _dropped_result(move, receiver)


def _dropped_result(move: TensorMove, receiver: ast.expr) -> Iterator[Finding]:
    site, name = move.site, dotted_name(receiver)
    if name is None or name.startswith(f"{site.frame.receiver_name}.") and not move.tensor.strays:
        return
    edit = editor(site).rewrap(site.statement, site.node, f"{name} = ", "")
    fix = Fix("Keep the result", (edit,), safe=_is_needed(move))
    message = f"{quote(site)} returns a moved copy, which is dropped; `{name}` stays where it was"
    yield from report(RULE.name, site, message, fix)


def _is_needed(move: TensorMove) -> bool:
    """The tensor goes on to something that has been placed, and to nothing on the CPU."""
    pins = [member for pin in move.result.pins for member in company(pin)]
    return any(pin.fed for pin in pins) and not any(pin.refused for pin in pins)


def _moved_parameter(move: TensorMove, parameter: ast.Call) -> Iterator[Finding]:
    site = move.site
    targets = getattr(site.statement, "targets", ())
    if not parameter.args or not any(isinstance(target, ast.Attribute) for target in targets):
        return
    arguments = [*map(site.source, site.call.args)]
    arguments += [f"{keyword.arg}={site.source(keyword.value)}" for keyword in site.call.keywords]
    inside = editor(site).append(
        parameter.args[0], f".{last_name(site.node)}({', '.join(arguments)})"
    )
    fix = Fix(
        "Move the data, then wrap it", (inside, editor(site).drop_call(site.call)), safe=False
    )
    message = "A moved `nn.Parameter` is a plain tensor, which the module does not move or train"
    yield from report(RULE.name, site, message, fix)


RULE = Rule("dropped-move", __doc__, check)

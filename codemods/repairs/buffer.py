"""Turns a module's plain tensor attribute into a buffer, where nothing speaks against one."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from devicefix.facts.queries import (
    Attribute,
    ConditionSet,
    Fault,
    Origin,
    Site,
    Store,
    Tensor,
    attribute_summary,
    is_registered,
    traits,
)
from devicefix.model.edits import span_of
from devicefix.model.findings import Finding, Fix
from devicefix.syntax import last_name, statements_in, words_in

from .cpu_tensor import move_at_uses
from .reporting import also, editor, meets, note, report

# A cast rounds a buffer. Loading on `meta` leaves a non-persistent one uninitialised.
_AGAINST_BUFFERS = (traits.CAST, traits.PRETRAINED)


def report_attribute(
    rule: str, origin: Origin, faults: list[Fault], message: str, when: Sequence[ConditionSet]
) -> Iterator[Finding]:
    assert origin.attribute
    attribute = origin.attribute
    held = attribute_summary(attribute.owner, attribute.name)
    if held is None or held.managed or any(_is_for_the_cpu(store) for store in held.stores):
        return
    when = also(when, (traits.lacks(traits.attribute_named(attribute.name), traits.MOVED),))
    stored = held.stores[0].site
    uses = [meets(fault.conflict, fault.other) for fault in faults]
    at_use, buffer = move_at_uses(origin, faults), _as_buffer(attribute, held.stores)
    evidence = [note(stored, "stored here"), *uses]
    if buffer is None:
        yield from report(rule, origin.site, message, at_use, evidence, when)
        return
    owner = (stored.frame.owner or attribute.owner).subject
    reasons = (
        (owner, _AGAINST_BUFFERS),
        (traits.PROJECT, (traits.CAST,)),
        (attribute.subject, (traits.HELD,)),
        (traits.attribute_named(attribute.name), (traits.HELD,)),
    )
    against = [(traits.has(subject, *found),) for subject, found in reasons]
    yield from report(rule, origin.site, message, at_use, evidence, also(when, *against))
    free = tuple(traits.lacks(subject, *found) for subject, found in reasons)
    yield from report(rule, stored, message, buffer, uses, also(when, free))


def _is_for_the_cpu(store: Store) -> bool:
    """Stored under an option such as `keep_on_cpu`."""
    tests = (branch.test for branch in store.site.branches if branch.taken)
    return any("cpu" in last_name(test).lower() for test in tests)


def _as_buffer(attribute: Attribute, stores: Sequence[Store]) -> Fix | None:
    cls = attribute.owner
    if cls.kind != "module" or attribute.lazy or cls.constant(attribute.name):
        return None
    if cls.method(attribute.name) or cls.inherits("Metric$|ScriptModule$"):
        return None
    edits = []
    for site, value in stores:
        statement = site.statement
        if is_registered(value) and site.branches:
            continue  # the trainable form, on another path
        if not (isinstance(value, Tensor) and value.usage is None and not value.optional):
            return None
        if site.frame.name != "__init__" or not isinstance(statement, (ast.Assign, ast.AnnAssign)):
            return None
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if targets != [site.node] or statement.value is None or not _after_super_init(site):
            return None
        if last_name(statement.value) in site.frame.bound and isinstance(statement.value, ast.Name):
            return None  # a caller may pass an `nn.Parameter`
        if words_in(statement.value) & {
            "requires_grad_",
            "Parameter",
            "Variable",
        } or "requires_grad=T" in site.source(statement.value):
            return None  # it was meant to be trained, which no buffer is
        prefix = f'{site.frame.receiver_name}.register_buffer("{attribute.name}", '
        edits.append(editor(site).rewrap(statement, statement.value, prefix, ", persistent=False)"))
    return Fix("Register it as a buffer that checkpoints do not hold", tuple(edits))


def _after_super_init(site: Site) -> bool:
    assert site.frame.function
    return any(
        isinstance(statement, ast.Expr) and "__init__" in words_in(statement)
        for statement in statements_in(site.frame.function.node.body)
        if span_of(statement) < span_of(site.statement)
    )

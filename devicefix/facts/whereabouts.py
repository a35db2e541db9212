"""Says in words where the tensor or module under the cursor lives, and why."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..model.edits import Span, span_of
from ..model.findings import Evidence
from ..syntax import is_repeatable
from .analyser import Analyser
from .domain.frames import EXECUTORS, Frame, Site, handles
from .domain.places import Place
from .domain.values import Instance, Origin, Tensor, Value
from .project.modules import Module

_MOST_CASES = 4
_LONGEST_QUOTE = 60
_INNER_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Case(NamedTuple):
    """What holds for all callers, or for one."""

    statement: str
    reasons: tuple[Evidence, ...] = ()


class Whereabouts(NamedTuple):
    span: Span
    code: str
    cases: list[Case]


class _Probe(ast.stmt):
    """A statement that only looks at a value. It goes into a private copy of the file's tree."""

    watched: ast.expr
    seen: list[tuple[Site | None, Tensor | Case]]


def whereabouts(analyser: Analyser, path: str, line: int, column: int) -> Whereabouts | None:
    """None unless a variable or attribute that holds a tensor or a module is at that position."""
    tree = analyser.sources.parse(path)
    chain = list(_nodes_around(tree, line, column))
    probe = _insert_probe(chain)
    if probe is None:
        return None
    module = Module(path, analyser.sources.text(path), tree)
    analysis = analyser.start(module)
    analysis.run()
    cases: dict[str, Case] = {}
    for caller, value in probe.seen:
        # A tensor is described last, since only its later uses may show that it is one.
        case = _tensor(value) if isinstance(value, Tensor) else value
        if case and caller:
            case = case._replace(reasons=(_quote(caller, "in the call"), *case.reasons))
        if case:
            cases.setdefault(case.statement, case)
    code = module.source(probe.watched)
    analysis.close()
    found = list(cases.values())[:_MOST_CASES]
    return Whereabouts(span_of(probe.watched), code, found) if found else None


@handles(EXECUTORS, _Probe)
def _look(frame: Frame, probe: _Probe) -> bool:
    value: Value = frame.evaluate(probe.watched)
    if isinstance(value, Tensor):
        probe.seen.append((frame.caller, value))
    elif isinstance(value, Instance) and value.is_module:
        probe.seen.append((frame.caller, _module(value)))  # now, as a later move changes it
    return True


def _nodes_around(node: ast.AST, line: int, column: int) -> Iterator[ast.AST]:
    """From the whole file inwards."""
    yield node
    for child in ast.iter_child_nodes(node):
        if hasattr(child, "end_col_offset"):
            span = span_of(child)  # type: ignore[arg-type]
            if not (span.line, span.column) <= (line, column) < (span.end_line, span.end_column):
                continue
        inner = list(_nodes_around(child, line, column))
        if hasattr(inner[-1], "end_col_offset"):
            yield from inner
            return


def _insert_probe(chain: list[ast.AST]) -> _Probe | None:
    """Before the statement that reads the value, or after the one that binds it."""
    node = chain[-1]
    if isinstance(node, ast.arg):
        end = node.col_offset + len(node.arg.encode())
        node = ast.Name(node.arg, ast.Store(), lineno=node.lineno, col_offset=node.col_offset)
        node.end_lineno, node.end_col_offset = node.lineno, end
    if not isinstance(node, (ast.Name, ast.Attribute)) or not is_repeatable(node):
        return None
    if _has_inner_scope(node, chain):
        return None
    depth, statement = max((i, each) for i, each in enumerate(chain) if isinstance(each, ast.stmt))
    probe = ast.copy_location(_Probe(), node)
    probe.watched, probe.seen = node, []
    is_bound = isinstance(node.ctx, ast.Store)
    if is_bound and isinstance(body := getattr(statement, "body", None), list):
        has_docstring = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
        body.insert(has_docstring, probe)
        return probe
    for _, block in ast.iter_fields(chain[depth - 1]):
        if isinstance(block, list) and statement in block:
            block.insert(block.index(statement) + is_bound, probe)
    return probe


def _has_inner_scope(node: ast.expr, chain: list[ast.AST]) -> bool:
    """The variable of a comprehension or a lambda does not exist between statements."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    scope = next((each for each in chain if isinstance(each, _INNER_SCOPES)), None)
    bound = {
        part.arg if isinstance(part, ast.arg) else part.id
        for part in (ast.walk(scope) if scope else ())
        if isinstance(part, ast.arg) or (isinstance(part, ast.Name) and type(part.ctx) is ast.Store)
    }
    return isinstance(node, ast.Name) and node.id in bound


def _tensor(tensor: Tensor) -> Case | None:
    if not (tensor.seems_tensor or tensor.strays or tensor.pins):
        return None
    reasons = [reason for stray in tensor.strays for reason in _made(stray)]
    reasons += [_quote(pin.site, "sent there by") for pin in tensor.pins]
    where = _describe(tensor.place, tensor.pins) if tensor.place else None
    if tensor.strays:
        where = f"{where}, or on the CPU" if where and where != "on the CPU" else "on the CPU"
    if tensor.place and tensor.place.kind == "model" and isinstance(tensor.place.key, Site):
        reasons.append(_quote(tensor.place.key, "the model is dispatched by"))
    noun = "a batch of tensors" if tensor.role == "bundle" else "a tensor"
    return Case(f"{noun} {where or 'whose device is not known'}", tuple(dict.fromkeys(reasons)))


def _made(origin: Origin) -> Iterator[Evidence]:
    if origin.attribute:
        for store in origin.attribute.stores:
            yield _quote(store.site, "`.to()` does not move the plain attribute")
    else:
        yield _quote(origin.site, "no device is given in")
    for inner in origin.inner:
        yield from _made(inner)


def _module(module: Instance) -> Case:
    placed = module.placed
    if placed and (dispatch := placed.dispatch):
        single = dispatch.single and dispatch.single.place
        where = _describe(single) if single else "that accelerate spreads over the devices"
        where += "" if dispatch.certain else " on some paths"
        return Case(f"a module {where}", (_quote(dispatch.site, "dispatched by"),))
    if placed and placed.place:
        pins = (placed.pin,) if placed.pin else ()
        moves = [pin.site for pin in pins] or placed.history[-1:]
        reasons = tuple(_quote(site, "moved by") for site in moves)
        own = placed.place.kind == "own"
        where = "wherever its user puts it" if own else _describe(placed.place, pins)
        return Case(f"a module {where}", reasons)
    if module.site and not module.history:
        return Case("a module that has not been moved", (_quote(module.site, "made by"),))
    return Case("a module whose device is not known")


def _describe(place: Place, pins: tuple[Origin, ...] = ()) -> str:
    if place.shards:
        return "on the device of the layer that made it, if a `device_map` splits the model"
    if place.kind == "cpu":
        return "on the CPU"
    if place.kind == "own":
        return "on the device of this module's parameters"
    if place.kind == "model":
        return "where a dispatched model takes its inputs"
    if place.kind == "fixed":
        is_detected = any(pin.device and pin.device.source == "detected" for pin in pins)
        return f"on `{place.key}`" + (" if there is a GPU" if is_detected else "")
    if place.parameter:
        return f"on the device that the caller chooses for `{place.parameter.name}`"
    written = [pin.site.source(pin.argument) for pin in pins if pin.argument]
    return f"on `{written[0]}`" if written else "on a device that is chosen at run time"


def _quote(site: Site, lead: str) -> Evidence:
    if not hasattr(site.node, "lineno"):  # a model that is only assumed to be dispatched
        return Evidence(site.path, site.statement.lineno, f"{lead} its user")
    code = site.source()
    code = code if len(code) <= _LONGEST_QUOTE else f"{code[: _LONGEST_QUOTE - 1]}…"
    return Evidence(site.path, site.node.lineno, f"{lead} `{code}`")

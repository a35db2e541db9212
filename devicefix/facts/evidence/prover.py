"""Answers what is sure at a site, by walking its function and those that it calls on demand."""

from __future__ import annotations

import ast

from ...syntax import last_name, statements_in
from ..dataflow.attribute_summaries import attribute_summary, is_registered
from ..dataflow.containers import LAYERS
from ..domain.classes import Class
from ..domain.context import Context
from ..domain.frames import Frame, Site
from ..domain.values import (
    UNSEEN_CLASS,
    External,
    Function,
    Imported,
    Instance,
    Package,
    Tensor,
    Value,
)
from ..knowledge.result_types import LAYERS_WITH_WEIGHTS
from ..summaries.signatures import parameters_of
from .levels import (
    ANYTHING,
    MODULE,
    NONE,
    OWN_MODULE,
    SHARED_TENSOR,
    TENSOR,
    UNBOUND,
    Fact,
    Known,
    Level,
    join_all,
)
from .parameters import changes_arguments, is_given_by_library, on_entry
from .paths import Moment
from .statements import Walk, bound_names
from .summaries import Outcome, Summary

_DEEPEST_CALL = 6  # past it, a result is simply not known
_NAMES = (External, Package, Function, Class)
_PLAIN_DECORATORS = frozenset(
    "staticmethod classmethod property cached_property no_grad inference_mode enable_grad autocast "
    "script override abstractmethod".split()
)


class Prover:
    def __init__(self, analysis: Context) -> None:
        self._analysis = analysis
        self._walks: dict[Frame, Walk] = {}
        self._outcomes: dict[Frame, Outcome] = {}
        self._running: list[Frame] = []
        self._reading_own_stores: set[Frame] = set()
        self._earlier_stores: dict[Frame, dict[str, list[Known]]] = {}
        self._members: dict[tuple[Class, str], Known] = {}
        self._values: dict[Frame, dict[str, list[Value]]] = {}

    def close(self) -> None:
        self._walks.clear()  # Each refers back to this.

    # Questions

    def expression(self, site: Site, node: ast.expr) -> Known:
        """What an expression of the site's function gives each time that it is evaluated."""
        walk = self.walk(site.frame)
        return walk.with_later_uses(*walk.seen[node]) if node in walk.seen else ANYTHING

    def repeated(self, site: Site, code: str) -> Known:
        """What a variable, or an attribute or fixed item of one, would give just after the site."""
        walk = self.walk(site.frame)
        found = walk.seen.get(site.node) or walk.seen.get(site.statement)
        if found is None:
            return UNBOUND
        return self._repeated(walk, ast.parse(code, mode="eval").body, found[1])

    def _repeated(self, walk: Walk, node: ast.expr, moment: Moment) -> Known:
        if isinstance(node, ast.Name):
            is_local = node.id in walk.locals
            value = walk.variables.at(node.id, moment.clock)
            value = value or (UNBOUND if is_local else self.outer(walk.frame, node.id))
            return walk.with_later_uses(value, moment)
        if not isinstance(node, (ast.Attribute, ast.Subscript)):
            return UNBOUND
        owner = self._repeated(walk, node.value, moment)
        part = (
            f".{node.attr}" if isinstance(node, ast.Attribute) else f"[{ast.unparse(node.slice)}]"
        )
        key = owner.symbol + part
        value = walk.variables.at(key, moment.clock)
        if value is None and isinstance(node, ast.Attribute):
            if isinstance(owner.referent, Instance):
                value = self.member(owner, owner.referent, node.attr).known_as(key)
        value = value or UNBOUND.at(key).known_as(key)
        return walk.with_later_uses(value, moment)

    # Functions

    def walk(self, frame: Frame) -> Walk:
        if frame not in self._walks:
            first = self._walk_once(frame)
            if frame in self._reading_own_stores:  # now that they are known
                self._earlier_stores[frame] = first.stored
                self._walk_once(frame)
        return self._walks[frame]

    def _walk_once(self, frame: Frame) -> Walk:
        function = frame.function
        body = function.node.body if function else frame.module.tree.body
        names = bound_names(body) - _declared_outside(body)
        if function is None:
            names -= frame.module.bindings.keys()
        walk = self._walks[frame] = Walk(self, frame, names)
        self._running.append(frame)
        if function:
            self._bind_parameters(walk, function)
        if walk.run(body):
            walk.returned.append(NONE)
        self._running.pop()
        return walk

    def _bind_parameters(self, walk: Walk, function: Function) -> None:
        signature, receiver = function.node.args, walk.frame.receiver
        for position, (parameter, default) in enumerate(parameters_of(function.node)):
            name = parameter.arg
            walk.locals.add(name)
            if receiver and name == walk.frame.receiver_name:
                kind = MODULE if receiver.is_module else ANYTHING
                value = walk.receiver = walk.named(kind.at(OWN_MODULE)._replace(referent=receiver))
                walk.variables.set(name, value)
            else:
                subject = f"{function.subject}({name})"
                value = on_entry(function, parameter, default, subject)
                if self._gets_other_arguments(function):
                    value = value._replace(level=Level.SUGGESTED, each=None)
                if is_given_by_library(function, position):
                    value = value._replace(level=Level.ANNOTATED).with_facts(Fact.DIMENSIONS)
                walk.assign(ast.Name(name), self._from_only_caller(walk.frame, name, value))
        for rest in filter(None, (signature.vararg, signature.kwarg)):
            walk.locals.add(rest.arg)
            walk.assign(ast.Name(rest.arg), ANYTHING)
        walk.seen[function.node] = ANYTHING, walk.now

    def _gets_other_arguments(self, function: Function) -> bool:
        """Whether a decorator of the project's passes on something else than it is given."""
        for written in function.node.decorator_list:
            name = last_name(written)
            if name not in _PLAIN_DECORATORS and name in function.module.bindings:
                decorator = self._analysis.global_value(function.module, name)
                if isinstance(decorator, Function) and changes_arguments(decorator.node):
                    return True
        return False

    def _from_only_caller(self, frame: Frame, name: str, assumed: Known) -> Known:
        """A run for one call may lean on its argument, if the file has no other call."""
        call, given = frame.caller, frame.arguments.get(name)
        if not (call and given and frame.function) or call.frame.module is not frame.module:
            return assumed
        if frame.receiver or call.frame in self._running or not _is_named_once(frame):
            return assumed
        if last_name(call.node) != frame.name:
            return assumed  # through an alias, which may be called again
        value = self.expression(call, given.node)
        is_better = value.level >= assumed.level or not assumed.level > Level.PASSED
        return value.known_as("").beside(assumed) if is_better else assumed

    def _finished(self, function: Function) -> Outcome | None:
        frame = self._analysis.summary(function)
        if frame is None or frame in self._running:
            return None
        if frame not in self._outcomes:
            if shared := self._analysis.shared_answer(_outcome_alone, function):
                self._outcomes[frame] = shared
            elif frame in self._walks or len(self._running) < _DEEPEST_CALL:
                self._outcomes[frame] = _outcome(function, self.walk(frame))
        return self._outcomes.get(frame)

    def summary(self, function: Function) -> Summary | None:
        decorators = {last_name(decorator) for decorator in function.node.decorator_list}
        outcome = self._finished(function) if decorators <= _PLAIN_DECORATORS else None
        return outcome.summary if outcome else None

    def tests_for_none(self, function: Value | None) -> bool:
        """Whether a helper is just `return value is not None`."""
        body = function.node.body[-1:] if isinstance(function, Function) else []
        return any(ast.unparse(statement).endswith(" is not None") for statement in body)

    # Names

    def outer(self, frame: Frame, name: str) -> Known:
        """A variable of an enclosing function or of the file, which may have changed since."""
        scope = frame.function.closure if frame.function else None
        while scope and scope.function and name not in self.walk(scope).locals:
            scope = scope.function.closure
        if scope is None or scope.function is None:
            value = frame.analysis.global_value(frame.module, name)
            if isinstance(value, _NAMES):
                return Known(referent=value)
            is_own = scope and scope.module is frame.analysis.module
            if not is_own or name not in frame.module.variables or frame.module.sets_globals:
                found = _of_type(value).at(f"{frame.module.path}:{name}").known_as(name)
                is_shared = isinstance(value, Tensor) and not value.place
                return (
                    found._replace(sources=found.sources | {SHARED_TENSOR}) if is_shared else found
                )
        assert scope
        walk = self.walk(scope)
        held = [new for key, _, new in walk.variables.log if key == name and new]
        values = list({value.symbol: value for value in reversed(held)}.values())
        if len(values) == 1 and held[-1].has(Fact.MODULE):
            return walk.variables.current.get(name) or values[0]  # after its moves
        return (
            walk.named(join_all(values))
            if len(values) == 1
            else join_all(values).beside(ANYTHING.at(name)).known_as(name)
        )

    def with_module_type(self, frame: Frame, name: str, value: Known) -> Known:
        """The interpreter finds classes through loaders and factories that a walk cannot read."""
        if value.referent or value.level > Level.PASSED or value.symbol == NONE.symbol:
            return value
        if frame not in self._values:
            written = self._values[frame] = {}
            for key, _, new in frame.variables.log:
                written.setdefault(key, []).extend([new] if new else [])
        held = self._values[frame].get(name, [])
        if held and all(map(_is_surely_module, held)):
            if not (frame.caller and name in frame.bound):  # other callers may pass anything
                is_one = len({getattr(each, "name", "") for each in held}) == 1
                return value.with_facts(MODULE.facts)._replace(referent=held[0] if is_one else None)
        if len(held) == 1 and isinstance(held[0], Imported):
            found = frame.analysis.imported_value(frame.module.path, held[0].imported)
            return Known(referent=found) if isinstance(found, _NAMES) else value
        is_name = len(held) == 1 and isinstance(held[0], _NAMES) and name not in frame.bound
        return Known(referent=held[0]) if is_name else value

    # Attributes

    def member(self, owner: Known, instance: Instance, name: str) -> Known:
        cls = instance.cls
        if cls is None:
            if name in ("weight", "bias") and any(
                word in instance.name for word in LAYERS_WITH_WEIGHTS
            ):
                weight = TENSOR.with_facts(Fact.DIMENSIONS).beside(owner)
                return weight if name == "weight" else weight.without(Fact.NOT_NONE)
            return ANYTHING.beside(owner) if instance.is_module else ANYTHING
        if (method := cls.method(name)) and not cls.writers(name):
            if not any(last_name(d).endswith("property") for d in method.node.decorator_list):
                return Known(referent=method)
            summary = self.summary(method)
            return (
                summary.result_for({}, owner, ast.Call(ast.Name(name), [], []))
                if summary
                else ANYTHING
            )
        if (cls, name) not in self._members:
            self._members[cls, name] = ANYTHING  # ends cycles
            self._members[cls, name] = self._stored(cls, name)
            if any(frame.owner in cls.lineage and name in frame.stores for frame in self._running):
                return self._members.pop((cls, name))  # not all of its stores have been walked
        value = self._members[cls, name]
        return value.beside(owner) if OWN_MODULE in value.follows else value

    def _stores_of(self, writer: Function, name: str) -> list[Known]:
        for frame in self._running:
            if frame.function and frame.function.node is writer.node:
                self._reading_own_stores.add(frame)
                return self._earlier_stores.get(frame, {}).get(name, [ANYTHING])
        outcome = self._finished(writer)
        if outcome is None or name in outcome.lists_handed_out:
            return [ANYTHING]  # whoever got the list may replace its items
        return outcome.stored.get(name, [])

    def _stored(self, cls: Class, name: str) -> Known:
        held, stores = attribute_summary(cls, name), []
        for writer in cls.writers(name):
            stores += self._stores_of(writer, name)
        own = [each for each in stores if name not in each.attributes]  # not made from itself
        value = join_all(own or stores)
        if held and isinstance(held.value, Instance):
            value = value.with_facts(_of_type(held.value).facts & ~Fact.NOT_NONE)
            value = value._replace(referent=held.value, each=_of_type(held.value).each)
        if value.level < Level.USED_ON_PATH:  # no caller of a constructor vouches for its argument
            value = value._replace(level=Level.SUGGESTED, parameters=frozenset())
        token = frozenset({attribute_token(name)})
        moves_with_owner = held and (is_registered(held.value) or value.has(Fact.MODULE))
        if cls.kind != "object" and moves_with_owner:
            each = value.each and value.each.at(OWN_MODULE)
            value = value.at(OWN_MODULE)._replace(each=each)
            value = value.with_facts(Fact.DIMENSIONS)  # never on the CPU beside a GPU
            value = value.used_as_tensor() if held and is_registered(held.value) else value
        elif value.is_tensor:
            value = value._replace(attributes=value.attributes | {name})
        return value._replace(
            follows=value.follows | token, sources=value.follows | token, symbol=""
        )


def prover_of(analysis: Context) -> Prover:
    if Prover not in analysis.answers:
        analysis.answers[Prover] = Prover(analysis)
    prover: Prover = analysis.answers[Prover]
    return prover


def _outcome_alone(analysis: Context, function: Function) -> Outcome | None:
    frame, prover = analysis.summary(function), prover_of(analysis)
    outcome = _outcome(function, prover.walk(frame)) if frame else None
    prover.close()
    return outcome


def _outcome(function: Function, walk: Walk) -> Outcome:
    decorators = {last_name(decorator) for decorator in function.node.decorator_list}
    start, signature = walk.seen[function.node][1], function.node.args
    needs = {
        parameter.arg: walk.with_later_uses(value, start)
        for parameter, _ in parameters_of(function.node)
        if (value := walk.variables.at(parameter.arg, start.clock))
    }
    yields = any(isinstance(leak.node, (ast.Yield, ast.YieldFrom)) for leak in walk.leaks)
    result = ANYTHING if yields else join_all(walk.returned)
    summary = Summary(
        function.subject,
        tuple(each.arg for each in signature.posonlyargs + signature.args),
        function.owner is not None and "staticmethod" not in decorators,
        "classmethod" in decorators,
        needs,
        ANYTHING if result.symbol == NONE.symbol else result,
    )
    symbols = (leak.value.symbol for leak in walk.leaks if leak.value.each)
    handed_out = frozenset(symbol.rpartition(".")[2] for symbol in symbols if "." in symbol)
    return Outcome(summary, walk.stored, handed_out)


def _is_surely_module(value: Value) -> bool:
    return isinstance(value, Instance) and value.is_module and UNSEEN_CLASS not in value.name


def _is_named_once(frame: Frame) -> bool:
    nodes = frame.module.nodes_near(frame.name)
    return sum(isinstance(node, ast.Name) and node.id == frame.name for node in nodes) == 1


def attribute_token(name: str) -> str:
    return f"attribute {name}"


def _of_type(value: Value) -> Known:
    if not isinstance(value, Instance) or UNSEEN_CLASS in value.name:
        return ANYTHING
    if not value.is_module:
        return Known(referent=value)
    layer = value.attributes.get(LAYERS)
    each = (
        None
        if layer is None
        else MODULE._replace(referent=layer if isinstance(layer, Instance) else None)
    )
    return MODULE._replace(referent=value, each=each)


def _declared_outside(body: list[ast.stmt]) -> set[str]:
    declarations = (s for s in statements_in(body) if isinstance(s, (ast.Global, ast.Nonlocal)))
    return {name for statement in declarations for name in statement.names}

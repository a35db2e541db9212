"""Tells which parts of a plain `nn.Module` must each stay on one device."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from typing import NamedTuple

from ...facts.domain.classes import Class, names_a_model
from ...facts.domain.values import Instance
from ...syntax import keyword, last_name

_STACKS = {"ModuleList", "Sequential", "TransformerEncoder", "TransformerDecoder", "Transformer"}
_TORCH_BLOCKS = {
    "TransformerEncoderLayer": ["TransformerEncoderLayer"],
    "TransformerDecoderLayer": ["TransformerDecoderLayer"],
    "Transformer": ["TransformerEncoderLayer", "TransformerDecoderLayer"],
    "MultiheadAttention": ["MultiheadAttention"],
}


class Blocks(NamedTuple):
    classes: list[str]
    pretrained: list[str]  # the attribute paths of transformers models, which name their own

    def code(self, model: str) -> str | None:
        listed = [f"*{model}{path}._no_split_modules" for path in self.pretrained]
        listed += map(json.dumps, self.classes)
        return f"[{', '.join(listed)}]" if listed else None


def blocks_of(model: Instance) -> Blocks | None:
    """What to keep whole; None if the model is no visible stack of layers."""
    if model.site is None:
        return None
    if model.kind == "pretrained":
        names_blocks = model.cls and model.cls.constant("_no_split_modules")
        return Blocks([], [""]) if names_blocks or model.name.startswith("transformers.") else None
    frame, call = model.site.frame, model.site.node
    words = _words([call])
    values = (frame.analysis.global_value(frame.module, word) for word in sorted(words))
    children = [v for v in values if isinstance(v, Class) and v is not model.cls]
    blocks: set[str] = set()
    if model.cls:
        words |= _built_from(model.cls)
        children += _children(model.cls)
    pending, seen = [child for child in children if child.kind != "object"], set()
    while pending:
        child = pending.pop()
        if child not in seen:
            seen.add(child)
            if _is_trunk(child, frozenset()):
                words |= _built_from(child)
                pending += _children(child)
            else:
                blocks.add(child.name)
    backbones = _backbones(model.cls) if model.cls else []
    if not backbones and (words.isdisjoint(_STACKS) or "from_pretrained" in words):
        return None
    return Blocks(sorted(blocks.union(*(_TORCH_BLOCKS.get(w, ()) for w in words))), backbones)


def _backbones(cls: Class) -> list[str]:
    """The attributes that the constructor always fills with a transformers model."""
    found = []
    for statement in cls.methods["__init__"].body if "__init__" in cls.methods else ():
        match statement:
            case ast.Assign(
                targets=[ast.Attribute(value=ast.Name(id="self"), attr=name)],
                value=ast.Call(func=ast.Attribute(value=loader, attr="from_pretrained")) as call,
            ) if names_a_model(last_name(loader)) and not keyword(call, "device_map"):
                found.append(f".{name}")
    return found


def _is_trunk(cls: Class, outer: frozenset[Class]) -> bool:
    """Whether a class holds a stack of blocks, and so may be cut between them."""
    words, children = _built_from(cls), [c for c in _children(cls) if c not in outer]
    if words & {"TransformerEncoder", "TransformerDecoder", "Transformer"}:
        return True
    runs_side_by_side = any("Head" in child.name or "Expert" in child.name for child in children)
    if "ModuleList" in words and children and not runs_side_by_side:
        return True
    return any(_is_trunk(child, outer | {cls}) for child in children)


def _built_from(cls: Class) -> set[str]:
    return set().union(*(_words(_builders(ancestor)) for ancestor in cls.lineage))


def _children(cls: Class) -> Iterator[Class]:
    for ancestor in cls.lineage:
        for word in sorted(_words(_builders(ancestor))):
            value = cls.analysis.global_value(ancestor.module, word)
            if isinstance(value, Class) and value.kind != "object" and value not in cls.lineage:
                yield value


def _builders(cls: Class) -> list[ast.AST]:
    """The constructor, and the methods that it names."""
    constructor = cls.methods.get("__init__")
    named = _words([constructor]) if constructor else set()
    return [
        method for name, method in cls.methods.items() if name in named or method is constructor
    ]


def _words(trees: list[ast.AST]) -> set[str]:
    return {last_name(node) for tree in trees for node in ast.walk(tree)} - {""}

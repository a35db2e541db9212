"""Repairs a draw whose generator is on another device."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..model.findings import Finding
from .anchors import is_bound
from .bindings import Search, path_of
from .calls import receiver_of
from .program import called_name, keyword
from .scene import Scene
from .sources import Ref
from .vocabulary import RANDOM_FILLS


def misplaced_generator(scene: Scene) -> Iterator[Finding]:
    """Drawing where the generator is keeps the numbers that its seed gives."""
    for ref, call in scene.calls():
        named, edit, name = keyword(call, "generator"), ref.file.edit, called_name(call)
        if named is None or not isinstance(named.value, ast.Name | ast.Attribute | ast.Subscript):
            continue
        home, device = f"{ref.at(named.value).code}.device", keyword(call, "device")
        is_torch = ref.file.resolve(call.func).startswith("torch.")
        if (
            is_torch
            and name in ("rand", "randn", "randint", "randperm", "normal")
            and (name != "normal" or call.args[2:] or keyword(call, "size"))
        ):
            if device:
                moved = edit.append(call, f".to({ref.at(device.value).code})")
                yield scene.finding(
                    ref, f"Draw on `{home}`, then move", edit.replace(device.value, home), moved
                )
            else:
                yield scene.finding(
                    ref, f"Draw on `{home}`", edit.add_keyword(call, "device", home)
                )
        elif name in RANDOM_FILLS and not is_torch and path_of(receiver_of(call)):
            target = ref.at(receiver_of(call))
            fresh = f"{target.code}.new_empty({target.code}.shape, device={home})"
            edits = edit.replace(target.node, fresh), edit.wrap(call, f"{target.code}.copy_(", ")")
            yield scene.finding(ref, f"Draw on `{home}`, then copy", *edits)
        elif name in ("multinomial", "bernoulli", "poisson", *RANDOM_FILLS) and (
            call.args or not is_torch
        ):
            odds = ref.at(call.args[0] if is_torch else receiver_of(call))
            like = _tensor_in(scene, odds)
            edits = (
                edit.append(odds.node, f".to({home})"),
                edit.append(call, f".to({like.code}.device)"),
            )
            yield scene.finding(ref, f"Draw on `{home}`, then move", *edits)
        else:
            yield from _generator_made_on_device(scene, ref.at(named.value), call)
    for ref in (
        scene.involved() if not any(keyword(c, "generator") for _, c in scene.calls()) else ()
    ):
        if isinstance(ref.node, ast.Call) and called_name(ref.node).endswith("DataLoader"):
            yield from _shuffling_on_default_device(scene, ref, ref.node)
    for ref, call in scene.calls():
        if called_name(call) == "random_split":
            yield from _shuffling_on_default_device(scene, ref, call)


def _tensor_in(scene: Scene, ref: Ref) -> Ref:
    """A name in an expression that has its device."""
    for node in ast.walk(ref.node):
        is_called = getattr(ref.file.parents[node], "func", None) is node
        if (
            isinstance(node, ast.Name | ast.Attribute)
            and not is_called
            and not ref.file.resolve(node)
        ):
            if scene.walk.sources(ref.at(node)):
                return ref.at(node)
    return ref


def _shuffling_on_default_device(scene: Scene, ref: Ref, call: ast.Call) -> Iterator[Finding]:
    device = "torch.empty(0).device"
    named = keyword(call, "generator")
    for made in ast.walk(named.value) if named else ():
        if (
            isinstance(made, ast.Call)
            and called_name(made) == "Generator"
            and device not in ref.at(made).code
        ):
            edit = ref.file.edit.replace(made, f"{ref.at(made.func).code}({device})")
            yield scene.finding(ref, "Make its generator on the default device", edit)
    if named is None:
        code = f"torch.Generator({device})"
        edits = (
            ref.file.edit.add_keyword(call, "generator", code),
            ref.file.edit.ensure_import(call, "import torch"),
        )
        yield scene.finding(ref, "Give it a generator on the default device", *edits)


def _generator_made_on_device(scene: Scene, generator: Ref, draw: ast.Call) -> Iterator[Finding]:
    """For a draw in place or inside a library, the generator has to go to the tensor."""
    file = generator.file
    tensor = draw.args[0] if file.resolve(draw.func) and draw.args else receiver_of(draw)
    bindings = Search(generator.code).reaching(file, generator.node)[0]
    made = [
        n
        for b in bindings
        for n in ast.walk(b.value)
        if isinstance(n, ast.Call) and called_name(n) == "Generator"
    ]
    for call in made:
        devices = [
            s.device.code
            for s in scene.walk.sources(generator.at(tensor))
            if s.device and s.device.file is file
        ]
        for code in (f"{file.code(tensor)}.device", *devices):
            root = code.partition(".")[0]
            if root.isidentifier() and is_bound(file, root, call):
                old = keyword(call, "device")
                given = old.value if old else call.args[0] if call.args else None
                edit = (
                    file.edit.replace(given, code)
                    if given
                    else file.edit.add_keyword(call, "device", code)
                )
                yield scene.finding(generator.at(call), f"Make it on `{code}`", edit)
                break

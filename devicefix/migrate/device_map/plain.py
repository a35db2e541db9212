"""Dispatches a plain `nn.Module` in place of its move to one GPU."""

from __future__ import annotations

import ast
import textwrap

from ...model.edits import Edit, Editor
from ...syntax import argument, last_name
from .blocks import Blocks
from .choices import UnknownChoiceError, code_of, device_condition, device_of
from .limits import Limits
from .loaders import ancestors

_KEEP_THE_MODEL = ("to", "cuda", "eval", "half", "float", "bfloat16", "requires_grad_")
_IMPORTS = (
    "from accelerate import dispatch_model, infer_auto_device_map",
    "from accelerate.utils import get_balanced_memory",
)


def dispatch_edits(
    path: str, tree: ast.AST, call: ast.Call, blocks: Blocks, limits: Limits
) -> list[Edit] | None:
    """None if the moved model has no name under which it could be dispatched."""
    statement = [node for node in ancestors(tree, call) if isinstance(node, ast.stmt)][-1]
    edit, name, device = Editor(path), _holder(statement, call), device_of(call)
    if name is None:
        return None
    setup = [later for later in _rest_of_block(tree, statement) if _sets_up(later, name)]
    code = _dispatch_code(name, blocks.code(name), limits)
    try:
        condition = device_condition(tree, device, call)
    except UnknownChoiceError:
        return None
    if condition:
        code = f"if {code_of(condition)}:\n{textwrap.indent(code, '    ')}"
    others = [k for k in call.keywords if k.arg not in ("device", "non_blocking")]
    if device and (others or call.args[1:]):
        given = next((k for k in call.keywords if k.value is device), device)
        edits = [edit.remove_argument(call, given)]
    else:
        edits = [edit.drop_call(call)]
    if isinstance(statement, ast.Return):
        edits.append(edit.insert_before(statement, code))
    else:
        edits.append(edit.insert_after([statement, *setup][-1], code))
    # Offloaded weights cannot be loaded into, and a whole checkpoint does not fit on one GPU.
    for load in (n for later in setup for n in ast.walk(later) if isinstance(n, ast.Call)):
        if ast.unparse(load.func) == "torch.load":
            place = argument(load, 1, "map_location")
            edits.append(
                edit.replace(place, '"cpu"')
                if place
                else edit.add_keyword(load, "map_location", '"cpu"')
            )
    imports = [*_IMPORTS, *(["import torch"] if limits.needs_torch else [])]
    return edits + [edit.ensure_import(call, line) for line in imports]


def _holder(statement: ast.stmt, call: ast.Call) -> str | None:
    """The variable or attribute that holds the model once the statement has run."""
    value = getattr(statement, "value", None)
    chain = []
    while isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        if value.func.attr not in _KEEP_THE_MODEL:
            break
        chain.append(value)
        value = value.func.value
    if call not in chain:
        return None
    if isinstance(statement, ast.Assign):
        value = statement.targets[0]
    elif isinstance(statement, ast.AnnAssign):
        value = statement.target
    return ast.unparse(value) if isinstance(value, ast.Name | ast.Attribute) else None


def _rest_of_block(tree: ast.AST, statement: ast.stmt) -> list[ast.stmt]:
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list) and statement in block:
                return block[block.index(statement) + 1 :]
    return []


def _sets_up(statement: ast.stmt, name: str) -> bool:
    """Whether a statement loads or casts the model's weights, which must come first."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.For | ast.While):
        return False
    for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
        verb = last_name(call.func)
        subjects = [getattr(call.func, "value", None), *call.args[:1]]
        concerns_model = any(each and ast.unparse(each) == name for each in subjects)
        if concerns_model and ("load" in verb or verb in ("half", "bfloat16", "float", "apply")):
            return True
    return False


def _dispatch_code(name: str, blocks: str | None, limits: Limits) -> str:
    whole = [f"no_split_module_classes={blocks}"] if blocks else []
    budget = [f"max_memory={limits.max_memory}"] if limits.max_memory else []
    memory = _call("get_balanced_memory", [name, *budget, *whole], depth=2)
    device_map = _call("infer_auto_device_map", [name, f"max_memory={memory}", *whole], depth=1)
    arguments = [name, f"device_map={device_map}"]
    if limits.offload_folder:
        arguments.append(f"offload_dir={limits.offload_folder}")
    if blocks:
        # A block may read the weights of its layers without calling them.
        arguments.append(f"preload_module_classes={blocks}")
    return f"{name} = {_call('dispatch_model', arguments, depth=0)}"


def _call(function: str, arguments: list[str], depth: int) -> str:
    line = f"{function}({', '.join(arguments)})"
    if "\n" not in line and len(line) + 4 * depth < 72:
        return line
    indent = "    " * depth
    return "".join([f"{function}(\n", *(f"{indent}    {a},\n" for a in arguments), f"{indent})"])

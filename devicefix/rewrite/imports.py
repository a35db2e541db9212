"""Adds and removes imported names."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Collection, Iterator
from itertools import takewhile

from ..model.edits import Edit
from ..model.splices import Splice
from .lexing import skip_trivia
from .listing import Listing, split_items
from .operations import Layer, Operation, Read
from .region import FUNCTIONS, Region
from .scopes import Scope, bound_name
from .targets import Refusal

Import = ast.Import | ast.ImportFrom

_ABOUT_THE_FILE = re.compile(r"#!|coding[:=]|copyright|licen[cs]e|# ?[\w-]+:|# ?///", re.IGNORECASE)


def edit_names(
    region: Region, node: Import, removed: Collection[str], added: str = ""
) -> Operation:
    """Take names out of an import statement, or put one in at its sorted place."""
    start, end = region.start(node.names[0]), region.end(node)
    gone = [index for index, alias in enumerate(node.names) if bound_name(alias) in removed]
    place = sum(_name_order(alias.name) < _name_order(added) for alias in node.names)
    if region.text[end - 1] != ")":
        written = [region.source(a) for index, a in enumerate(node.names) if index not in gone]
        written[place:place] = [added] if added else []
        return Operation(start, end, Layer.BRACKETS, lambda _: ", ".join(written))
    start = region.text.index("(", region.start(node)) + 1

    def render(read: Read) -> str:
        listing = Listing(region.text, start, split_items(region, start, node.names)[0], read)
        for index in reversed(gone):
            listing.remove(index)
        if added:
            listing.add(place, added)
        return str(listing)

    return Operation(start - 1, end, Layer.BRACKETS, render)


def _name_order(name: str) -> tuple[bool, bool, str]:
    """As isort has it: constants, classes, then the rest."""
    return not (name.isupper() and len(name) > 1), not name[:1].isupper(), name.lower()


def single_imports(edit: Edit) -> Iterator[Import]:
    """The imports that an edit asks for, one name to each."""
    try:
        statements = ast.parse(edit.text).body
    except SyntaxError:
        raise Refusal(edit, f"`{edit.text}` is no import") from None
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (ast.Import([alias]) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield ast.ImportFrom(statement.module, [alias], statement.level)
        else:
            raise Refusal(edit, f"`{edit.text}` is no import")


def _origin(node: Import, alias: ast.alias) -> str:
    if isinstance(node, ast.Import):
        return alias.name
    return "." * node.level + ".".join(filter(None, [node.module, alias.name]))


def _package(node: Import) -> str:
    return _origin(node, node.names[0]).partition(".")[0]


class Importer:
    """Works out where imports are missing in a whole module, and where they go."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self._scopes: dict[ast.AST, Scope] = {}
        Scope(region.tree, self._scopes)
        self._imports = [node for node in region.positions if isinstance(node, Import)]

    def is_missing(self, wanted: Import, edit: Edit, user: int) -> bool:
        alias = wanted.names[0]
        name, origin = bound_name(alias), _origin(wanted, alias)
        for scope in self._scopes_around(user):
            binders = self._scopes[scope].binders.get(name, [])
            origins = {
                _origin(node, each): node
                for node in binders
                if isinstance(node, Import) and self._is_in_force(node, user)
                for each in node.names
                if bound_name(each) == name
            }
            if origin in origins or (
                name == origin and any(o.startswith(f"{name}.") for o in origins)
            ):
                return False
            if not all(_may_share(node, name, origin) for node in binders):
                raise Refusal(edit, f"the name `{name}` already stands for something else")
            if binders and scope is not self._region.tree:
                raise Refusal(edit, f"the function imports `{name}` only later")
        return True

    def _scopes_around(self, offset: int) -> list[ast.AST]:
        function = self._region.function_around(offset)
        around = [function, *self._region.ancestors(function)] if function else []
        return [*(node for node in around if isinstance(node, FUNCTIONS)), self._region.tree]

    def _is_in_force(self, node: Import, user: int) -> bool:
        region = self._region
        holders = list(region.ancestors(node))
        if any("TYPE_CHECKING" in ast.unparse(h.test) for h in holders if isinstance(h, ast.If)):
            return False
        owner = next(h for h in holders if isinstance(h, (*FUNCTIONS, ast.ClassDef, ast.Module)))
        scopes = self._scopes_around(user)
        return owner in scopes and (region.start(node) < user or owner is not scopes[0])

    def addition(self, wanted: Import, user: int) -> Operation | Splice:
        """Prefer a place beside the package's other imports, which may be optional for a reason."""
        region = self._region
        usable = [node for node in self._imports if self._is_safe_place(node, user)]
        kin = [node for node in usable if _package(node) == _package(wanted)]
        for node in kin:
            if _takes_more_names(node, wanted):
                return edit_names(region, node, (), ast.unparse(wanted.names[0]))
        block = region.positions[kin[0]][0] if kin else region.tree.body
        first = next((node for node in kin or usable if node in block), None)
        if first is None:
            return self._first_import(wanted)
        head = list(takewhile(lambda node: node in usable, block[region.positions[first][1] :]))
        return self._among([node for node in head if isinstance(node, Import)], wanted)

    def _is_safe_place(self, node: Import, user: int) -> bool:
        region = self._region
        return (
            region.start(node) < user
            and self._is_in_force(node, user)
            and region.begins_line(node)
            and region.end_of_line(node) is not None
            and not any(getattr(holder, "orelse", None) for holder in region.ancestors(node))
        )

    def _among(self, neighbours: list[Import], wanted: Import) -> Splice:
        region, order = self._region, self._order
        line = f"{region.document.indent_at(region.start(neighbours[0]))}{ast.unparse(wanted)}\n"
        section = [node for node in neighbours if order(node)[0] == order(wanted)[0]]
        gap = "" if section else "\n"
        earlier = [node for node in section or neighbours if order(node) <= order(wanted)]
        if earlier:
            end = region.end_of_line(earlier[-1]) or 0
            return Splice(end, end, gap + line)
        start = region.document.line_start(region.start((section or neighbours)[0]))
        return Splice(start, start, line + gap)

    def _order(self, node: Import) -> tuple[int, bool, str]:
        package = _package(node)
        sections = [
            package == "__future__",
            package in sys.stdlib_module_names,
            package != "",
            True,
        ]
        module = node.names[0].name if isinstance(node, ast.Import) else node.module or ""
        return sections.index(True), isinstance(node, ast.ImportFrom), module.lower()

    def _first_import(self, wanted: Import) -> Splice:
        region, line = self._region, f"{ast.unparse(wanted)}\n"
        body = region.tree.body
        if ast.get_docstring(region.tree, clean=False) is not None:
            end = region.end_of_line(body[0])
            if end is not None:
                return Splice(end, end, "\n" + line)
        start = region.document.line_start(skip_trivia(region.text, 0))
        attached = region.text[:start].rpartition("\n\n")[2]
        if not _ABOUT_THE_FILE.search(attached):
            start -= len(attached)
        spaced = isinstance(body[0], (*FUNCTIONS, ast.ClassDef))
        return Splice(start, start, line + "\n" * (1 + spaced))


def _may_share(binder: ast.AST, name: str, origin: str) -> bool:
    """Whether the binder gives the name the meaning that importing `origin` does."""
    return isinstance(binder, Import) and all(
        _origin(binder, alias) == origin
        or (not alias.asname and alias.name.partition(".")[0] == origin.partition(".")[0] == name)
        for alias in binder.names
        if bound_name(alias) == name
    )


def _takes_more_names(node: Import, wanted: Import) -> bool:
    return (
        isinstance(node, ast.ImportFrom)
        and isinstance(wanted, ast.ImportFrom)
        and (node.module, node.level) == (wanted.module, wanted.level)
        and node.names[0].name != "*"
        and not wanted.names[0].asname
    )

"""Makes the edits of one file in stages: the code, its imports, and what is left unused."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from ..model.edits import Edit, span_of
from ..model.splices import Shift, Splice
from .arguments import argument_operations
from .blank_lines import tidy
from .blocks import Blocks
from .draft import Draft
from .expressions import expression_operations
from .imports import Importer, edit_names, single_imports
from .lexing import bare, names
from .operations import Operation, render
from .region import Region
from .scopes import bound_name
from .statements import StatementWriter
from .style import Style
from .targets import Target
from .unused import IsShared, Orphan, Sweep, plausible


def make_edits(draft: Draft, targets: Sequence[Target], is_shared: IsShared) -> None:
    by_region: dict[Region, list[Target]] = defaultdict(list)
    for target in targets:
        by_region[target.region].append(target)
    draft.extents = sorted(region.extent for region in by_region)
    stage = _Stage(draft)
    for region, here in by_region.items():
        stage.add(region, here)
    shift, orphans = stage.finish()

    users = [
        (target.edit, shift.forward(target.region.start(target.node)))
        for target in targets
        if target.edit.kind == "ensure_import"
    ]
    for shift in _add_imports(draft, users):
        orphans = _moved(orphans, shift)
    while orphans := plausible(orphans, draft.text):
        orphans = _sweep(draft, orphans, is_shared)
    draft.verify()


class _Stage:
    """Edits that are all made on the same text."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._style = draft, Style(draft.text)
        self._splices: list[Splice] = []
        self._orphans: list[Orphan] = []
        self._regions: list[Region] = []

    def add(
        self, region: Region, targets: Sequence[Target], more: Iterable[Operation] = ()
    ) -> None:
        blocks = Blocks(region, targets)
        operations = [
            *expression_operations(targets, self._style),
            *argument_operations(targets, self._style),
            *StatementWriter(region, blocks, self._style).operations(),
            *more,
        ]
        splices = render(region, operations)
        self._splices += splices
        self._regions.append(region)
        for start, end, text in splices:
            for name in sorted(names(bare(region.text[start:end])) - names(bare(text))):
                self._orphan(region, name, start, only_if_imported=True)
        self.release(region, (t.node for t in targets if t.edit.kind == "drop_unused"))
        self.release(region, blocks.dropped_tests)

    def release(self, region: Region, nodes: Iterable[ast.AST]) -> None:
        """Let the names that these nodes read go, if nothing else reads them."""
        for node in nodes:
            for part in ast.walk(node):
                if isinstance(part, ast.Name):
                    self._orphan(region, part.id, region.start(part))

    def _orphan(self, region: Region, name: str, at: int, only_if_imported: bool = False) -> None:
        function = region.function_around(at)
        start = region.start(function) if function else None
        self._orphans.append(Orphan(name, start, only_if_imported))

    def finish(self) -> tuple[Shift, list[Orphan]]:
        splices = sorted(self._splices, key=lambda splice: splice[:2])
        shift = self._draft.change(tidy(self._regions[0].document, splices) if splices else [])
        return shift, _moved(self._orphans, shift)


def _moved(orphans: Iterable[Orphan], shift: Shift) -> list[Orphan]:
    return [
        orphan
        if orphan.function is None
        else orphan._replace(function=shift.forward(orphan.function))
        for orphan in orphans
    ]


def _add_imports(draft: Draft, users: list[tuple[Edit, int]]) -> Iterator[Shift]:
    """Add one import at a time, as each may serve other users or give the next its place."""
    users = sorted(users, key=lambda user: user[1])
    wanted = [(node, edit, at) for edit, at in users for node in single_imports(edit)]
    plain_from = cache(partial(_plainly_imported_from, draft.text))
    wanted = [(node, edit, at) for node, edit, at in wanted if at < plain_from(ast.unparse(node))]
    while wanted:
        region = Region(draft.document(), (0, len(draft.text)))
        importer = Importer(region)
        wanted = [each for each in wanted if importer.is_missing(*each)]
        if not wanted:
            return
        node, _, at = wanted.pop(0)
        addition = importer.addition(node, at)
        draft.cover_all()
        shift = draft.change(
            [addition] if isinstance(addition, Splice) else render(region, [addition])
        )
        wanted = [(node, edit, shift.forward(at)) for node, edit, at in wanted]
        yield shift


def _plainly_imported_from(text: str, statement: str) -> int:
    """Where a plain `import torch` takes effect. Past there, the file need not be parsed for it."""
    name = statement.removeprefix("import ")
    found = re.search(rf"^{statement}$", text, re.MULTILINE) if name.isidentifier() else None
    if (
        found is None
        or not re.search(rf"^{statement}$", bare(text)[: found.end()], re.MULTILINE)  # in a string
        or re.search(rf"{name}(?<![\w.]{name}) ?[=,:)]", text)  # The name may be bound again.
    ):
        return len(text) + 1
    return found.end()


def _sweep(draft: Draft, orphans: list[Orphan], is_shared: IsShared) -> list[Orphan]:
    """Remove what nothing reads, and return the names that this leaves with fewer readers."""
    document = draft.document()
    sweeps: dict[int, tuple[Region, Sweep]] = {}
    for orphan in orphans:
        index = bisect_right(draft.extents, orphan.function or 0, key=lambda extent: extent[0]) - 1
        is_local = index >= 0 and orphan.function is not None
        if index not in sweeps and (is_local or draft.covers_all):
            region = Region(document, draft.extents[index])
            sweeps[index] = region, Sweep(region, is_shared)
        if index not in sweeps or not sweeps[index][1].consider(orphan):
            draft.cover_all()
            return orphans
    stage = _Stage(draft)
    for region, sweep in sweeps.values():
        gone: list[ast.stmt] = list(dict.fromkeys(sweep.assignments))
        stage.release(region, filter(None, (getattr(node, "value", None) for node in gone)))
        thinned = []
        for node, removed in sweep.imports.items():
            if removed.issuperset(map(bound_name, node.names)):
                gone.append(node)
            else:
                thinned.append(edit_names(region, node, removed))
        edits = ((Edit("remove_statement", "", span_of(node)), node) for node in gone)
        stage.add(region, [Target(edit, region, node, None) for edit, node in edits], thinned)
    return stage.finish()[1]

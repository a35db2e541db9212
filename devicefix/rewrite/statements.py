"""Writes out what `Blocks` has decided for statements and clauses."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from .blocks import Blocks, Fate
from .lexing import comments, indentation, is_one_line, move_lines, skip_trivia
from .operations import Layer, Operation, Read
from .parentheses import Binding, bared, enclose, with_parentheses
from .region import Region
from .style import Style

# Comments that are about the very next line, so that nothing may come between.
_DIRECTIVE = re.compile(r"[ \t]*# ?(?:Copied from|Ignore copy|[\w-]+: ?(?:ignore|disable))")
_COMPOUND = re.compile(r"(?:if|for|while|with|try|def|class|async)\b|@")
_OPPOSITES: dict[type[ast.cmpop], str] = {
    ast.Is: "is not",
    ast.IsNot: "is",
    ast.In: "not in",
    ast.NotIn: "in",
    ast.Eq: "!=",
    ast.NotEq: "==",
}


class StatementWriter:
    def __init__(self, region: Region, blocks: Blocks, style: Style) -> None:
        self._region, self._blocks, self._style = region, blocks, style
        self._fates = dict(blocks.fates)

    def operations(self) -> Iterator[Operation]:
        region = self._region
        shared: dict[ast.stmt, list[ast.stmt]] = {}
        for statement, fate in self._fates.items():
            if region.begins_line(statement) and region.end_of_line(statement):
                yield self._own_lines(statement, fate)
            else:
                line = self._line_of(statement)
                shared[line[0]] = line
        yield from map(self._shared_line, shared.values())
        for owner in self._blocks.without_else:
            yield self._drop_else(owner)
        yield from map(self._invert, self._blocks.inverted)

    def _end(self, statement: ast.stmt) -> int:
        return self._region.end_of_line(statement) or self._region.end(statement)

    def _lines(self, code: str, statement: ast.stmt, indent: str) -> str:
        code = self._style.adapt("\n" + code, self._region, statement, indent)[1:]
        return code if not code or code.endswith("\n") else code + "\n"

    def _own_lines(self, statement: ast.stmt, fate: Fate) -> Operation:
        region, document = self._region, self._region.document
        low, high = region.outer_start(statement), region.end(statement)
        first, end, indent = document.line_start(low), self._end(statement), document.indent_at(low)
        start = first
        while fate.before and start > region.extent[0]:
            above = document.line_start(start - 1)
            if not _DIRECTIVE.match(region.text, above) or region.logical_start(above) != above:
                break
            start = above

        def render(read: Read) -> str:
            if statement in self._blocks.unwrapped:
                assert isinstance(statement, ast.With | ast.AsyncWith)
                lines = self._lines(fate.replacement or "", statement, indent)
                lines += self._body_one_level_out(statement, indent, read)
            elif fate.replacement is None:
                lines = read(first, end)
            elif fate.replacement:
                code = self._style.adapt(fate.replacement, region, statement)
                lines = region.text[first:low] + code + region.text[high:end]
            else:
                lines = ""
            lines = self._guarded(lines, statement, fate, indent)
            return self._surrounded(region.text[start:first] + lines, statement, fate, indent)

        return Operation(start, end, Layer.LINES, render)

    def _body_one_level_out(self, block: ast.With | ast.AsyncWith, indent: str, read: Read) -> str:
        item = block.items[-1]
        colon = self._region.after(self._region.end(item.optional_vars or item.context_expr), ":")
        body = read(colon, self._end(block))
        code = skip_trivia(body, 0)
        line = body.rfind("\n", 0, code) + 1
        if line == 0 or body.endswith("\\\n", 0, line):
            return indent + body[code:]
        return move_lines(body.partition("\n")[2], indentation(body, line), indent)

    def _guarded(self, lines: str, statement: ast.stmt, fate: Fate, indent: str) -> str:
        if not fate.guards:
            return lines
        guards = sorted(fate.guards)
        if len(guards) > 1:
            guards = [enclose(guard, Binding.COMPARISON) for guard in guards]
        header = self._lines(f"if {' and '.join(guards)}:", statement, indent)
        lines = move_lines(lines, indent, indent + self._style.step(self._region, statement))
        return lines if self._continues_guard(statement, fate) else header + lines

    def _continues_guard(self, statement: ast.stmt, fate: Fate) -> bool:
        """Whether the line above is under the same guard, and cannot have changed its outcome."""
        region = self._region
        block, index = region.positions[statement]
        above = self._fates.get(block[index - 1]) if index else None
        if above is None or above.guards != fate.guards or above.after or fate.before:
            return False
        previous = block[index - 1]
        stored = (node for node in ast.walk(previous) if isinstance(node, ast.Name | ast.Attribute))
        return (
            region.begins_line(previous)
            and region.end_of_line(previous) == region.document.line_start(region.start(statement))
            and not any(
                re.search(rf"(?<![\w.]){re.escape(ast.unparse(node))}\b", " ".join(fate.guards))
                for node in stored
                if isinstance(node.ctx, ast.Store)
            )
        )

    def _surrounded(self, lines: str, statement: ast.stmt, fate: Fate, indent: str) -> str:
        before = "".join(self._lines(code, statement, indent) for code in fate.before)
        after = "".join(self._lines(code, statement, indent) for code in fate.after)
        return before + lines + after

    def _line_of(self, statement: ast.stmt) -> list[ast.stmt]:
        block, first = self._region.positions[statement]
        last = first
        while first and self._region.end_of_line(block[first - 1]) is None:
            first -= 1
        while last + 1 < len(block) and self._region.end_of_line(block[last]) is None:
            last += 1
        return block[first : last + 1]

    def _shared_line(self, line: list[ast.stmt]) -> Operation:
        """Statements after a `;` or a `:`. They get lines of their own only if they must."""
        region, text = self._region, self._region.text
        low, high, end = region.start(line[0]), region.end(line[-1]), self._end(line[-1])
        start = region.logical_start(low)
        indent, opening = indentation(text, start), ""
        if not region.begins_line(line[0]):
            indent += self._style.step(region, line[0])
            start, opening = text.rindex(":", start, low) + 1, "\n"
        separator = text[region.end(line[0]) : region.start(line[1])] if line[1:] else "; "
        fates = [self._fates.get(statement) or Fate() for statement in line]

        def code_of(statement: ast.stmt, fate: Fate, read: Read) -> str:
            if fate.replacement is None:
                return read(*region.range(statement))
            return self._style.adapt(fate.replacement, region, statement, indent)

        def render(read: Read) -> str:
            codes = [code_of(*pair, read) for pair in zip(line, fates, strict=True)]
            if not any(fate.before or fate.after or fate.guards for fate in fates) and all(
                is_one_line(code) and not _COMPOUND.match(code) for code in codes
            ):
                joined = separator.join(filter(None, codes))
                return text[start:low] + joined + text[high:end] if joined else opening
            if codes[-1] and comments(text[high:end]):
                codes[-1] += text[high:end].lstrip(";").rstrip("\n")
            result = opening
            for statement, fate, code in zip(line, fates, codes, strict=True):
                lines = self._guarded(f"{indent}{code}\n", statement, fate, indent) if code else ""
                result += self._surrounded(lines, statement, fate, indent)
            return result

        return Operation(start, end, Layer.LINES, render)

    def _else_keyword(self, owner: ast.If | ast.For | ast.AsyncFor | ast.While | ast.Try) -> int:
        clauses = getattr(owner, "handlers", None) or [owner]
        return self._region.after(self._region.end(clauses[-1].body[-1]), "else")

    def _drop_else(self, owner: ast.If | ast.For | ast.AsyncFor | ast.While | ast.Try) -> Operation:
        start = self._region.document.line_start(self._else_keyword(owner))
        return Operation(start, self._end(owner.orelse[-1]), Layer.LINES, lambda _: "")

    def _invert(self, statement: ast.If) -> Operation:
        region, test = self._region, statement.test
        start, end = region.start(statement), region.after(self._else_keyword(statement), ":")
        keyword = "elif" if region.is_elif(statement) else "if"
        region.find_part(*region.range(test))

        def render(read: Read) -> str:
            written = read(*with_parentheses(region, test))
            if written != region.source(test):
                return f"{keyword} not {enclose(written, Binding.COMPARISON)}:"
            return f"{keyword} {_negated(region, test)}:"

        return Operation(start, end, Layer.STATEMENT, render)


def _negated(region: Region, test: ast.expr) -> str:
    def written(node: ast.expr) -> str:
        return region.text[slice(*with_parentheses(region, node))]

    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return bared(written(test.operand), Binding.CONDITIONAL)
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITES:
        opposite = _OPPOSITES[type(test.ops[0])]
        return f"{written(test.left)} {opposite} {written(test.comparators[0])}"
    return f"not {enclose(written(test), Binding.ARITHMETIC)}"

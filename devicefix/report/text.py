"""Reports for people, with ANSI styles that the printer drops where they are unwanted."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..model.findings import Problem
from .items import Item, Note, Skipped
from .replacements import Replacement
from .styles import Style, style

_WIDEST_LINE = 160
_PLACES_SHOWN = 8
_TAB = "    "
# Source text and file names must not be able to steer the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))} | {9: _TAB}
_FIX_LABELS = {
    "safe": style("fix:", "green", "bold"),
    "unsafe": style("unsafe fix:", "yellow", "bold"),
}


def plain(text: str) -> str:
    return text.translate(_CONTROLS)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def full_report(items: Iterable[Item]) -> str:
    return "\n".join(f"{full_entry(item)}\n" for item in items)


def concise_report(items: Iterable[Item]) -> str:
    marks = {"safe": " [safe fix]", "unsafe": " [unsafe fix]", None: ""}
    return "\n".join(_headline(item) + style(marks[item.fix], "green") for item in items)


def full_entry(item: Item) -> str:
    width = len(str(max([item.line, *(note.line for note in item.evidence)])))
    margin = " " * width
    source, start, length = _marked_part(item)
    lines = [
        _headline(item),
        _quoted(item.line, width, source),
        _quoted("", width, " " * start + style("^" * length, "red", "bold")),
    ]
    for note in item.evidence:
        place = plain(_place(note))
        lines.append(f" {margin} {style('note:', 'bold')} {plain(note.message)} ({place})")
        if note.source and (note.path, note.cell, note.line) != (item.path, item.cell, item.line):
            lines.append(_quoted(note.line, width, _shortened(plain(note.source.strip()))))
    if item.held_back:
        lines.append(f" {margin} the fix is held back, because {plain(item.held_back)}")
    elif item.fix is None:
        lines.append(f" {margin} no automatic fix")
    else:
        lines.append(f" {margin} {_FIX_LABELS[item.fix]} {plain(item.fix_summary or '')}")
    if item.edits:
        lines.append(edits_as_diff(item.edits))
    return "\n".join(lines)


def edits_as_diff(edits: Iterable[Replacement]) -> str:
    lines = []
    for edit in edits:
        lines.append(style(f"@@ {plain(edit.path)}:{edit.line}", "cyan"))
        lines += [style(f"-{plain(line)}", "red") for line in edit.old_text.splitlines()]
        lines += [style(f"+{plain(line)}", "green") for line in edit.new_text.splitlines()]
    return "\n".join(lines)


def coloured_diff(diff: str) -> str:
    colours: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan"}
    lines = []
    for line in diff.removesuffix("\n").split("\n"):
        shown = plain(line.removesuffix("\r"))
        if line.startswith(("diff ", "index ", "--- ", "+++ ")):
            lines.append(style(shown, "bold"))
        else:
            lines.append(style(shown, colours[line[0]]) if line[:1] in colours else shown)
    return "\n".join(lines)


def problem_line(problem: Problem) -> str:
    return plain(f"{problem.path}: {problem.cause}")


def skipped_report(skipped: Iterable[Skipped], in_full: bool = False) -> str:
    """One line for each cause, or with `in_full` for each place."""
    label = style("not looked at:", "yellow", "bold")
    places = defaultdict(list)
    for each in skipped:
        places[each.cause].append(skipped_place(each))
    lines = []
    for cause, found in places.items():
        if rest := found[_PLACES_SHOWN:]:
            summary = (
                f"{', '.join(found[:_PLACES_SHOWN])} and {len(rest)} more (`check --show-skipped`)"
            )
        else:
            summary = ", ".join(found)
        lines += [
            f"{label} {plain(f'{each}: {cause}')}" for each in (found if in_full else [summary])
        ]
    return "\n".join(lines)


def skipped_place(skipped: Skipped) -> str:
    path, line, cell, _ = skipped
    return path + (f":cell {cell}" if cell else "") + (f":{line}" if line else "")


def skipped_summary(skipped: Sequence[Skipped]) -> str:
    files = sum(not (each.line or each.cell) for each in skipped)
    counts = ((files, "file"), (len(skipped) - files, "place"))
    parts = " and ".join(counted(number, noun) for number, noun in counts if number)
    return parts and f"Not looked at: {parts}."


def statistics(items: Sequence[Item]) -> list[dict[str, str | int]]:
    """One row for each rule, the most frequent first."""
    totals = Counter(sorted(item.rule for item in items))
    fixes = Counter((item.rule, item.fix) for item in items)
    return [
        {"rule": rule, "count": n, "safe": fixes[rule, "safe"], "unsafe": fixes[rule, "unsafe"]}
        for rule, n in totals.most_common()
    ]


def statistics_table(items: Sequence[Item]) -> str:
    layout = "{count:>8}  {safe:>8}  {unsafe:>10}  {rule}"
    header = layout.format(count="findings", safe="safe fix", unsafe="unsafe fix", rule="rule")
    rows = [layout.format(**row) for row in statistics(items)]
    return "\n".join([style(header, "bold"), *rows]) if rows else ""


def _headline(item: Item) -> str:
    place = style(plain(f"{_place(item)}:{item.column}:"), "bold")
    return f"{place} {style(item.rule, 'red', 'bold')} {plain(item.message)}"


def _place(where: Item | Note) -> str:
    cell = "" if where.cell is None else f":cell {where.cell}"
    return f"{where.path}{cell}:{where.line}"


def _quoted(number: int | str, width: int, code: str) -> str:
    return f" {style(f'{number:>{width}} |', 'blue')} {code}".rstrip()


def _marked_part(item: Item) -> tuple[str, int, int]:
    """The source line without its indentation, and the start and width of the finding in it."""
    stop = item.end_column - 1 if item.end_line == item.line else len(item.source)
    before = plain(item.source[: item.column - 1].lstrip())
    marked = _shortened(plain(item.source[item.column - 1 : stop]))
    if len(before) > _WIDEST_LINE:
        before = "..." + before[-_WIDEST_LINE // 2 :]
    after = _shortened(plain(item.source[stop:]))
    return before + marked + after, _columns(before), max(_columns(marked), 1)


def _shortened(code: str) -> str:
    return code if len(code) <= _WIDEST_LINE else f"{code[:_WIDEST_LINE]}..."


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(char) in "WF" else not combining(char) for char in text)

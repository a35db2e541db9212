"""Makes fixes in passes, until the changed files show no more."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from ...model.changes import Change, Step
from ...model.edits import Span
from ...model.findings import Cut, FileError, Finding, Fix, Problem
from ...plugins.registry import all_rules, load_plugins
from ..scan import Progress, Scan, scan
from .attempt import FixApplier, PassResult, changes_of, linked_files, make_fixes
from .history import History
from .previews import Previews
from .result import Held, Plan
from .selection import FixSelection
from .series import Pass, commit_message, explanation, series_of
from .transforms import run_transform

if TYPE_CHECKING:
    from ...config.settings import Settings
    from ...files.project import Project
    from ...model.rules import Rule
    from ...plugins.kinds import Transform

__all__ = ["Held", "Plan", "Review", "StopReview", "plan_fixes", "preview", "previewer"]

Review = Callable[[Finding, Sequence[Change]], bool]

MOST_PASSES = 100

_Addition = tuple[str, str, str, int]  # an edit's kind, text, path and original line
_FUTILE = "it has been made once, and the finding is still there"
_ONLY_REMOVE = frozenset({"drop_call", "remove_argument", "remove_statement", "drop_unused"})


class StopReview(Exception):
    """Raised by a review to decline this fix and all that it has not been asked about."""


def plan_fixes(
    project: Project,
    settings: Settings,
    targets: Iterable[str],
    *,
    rules: Sequence[Rule] | None = None,
    transforms: Sequence[Transform] | None = None,
    review: Review | None = None,
    series: bool = False,
    progress: Progress | None = None,
    earlier: Scan | None = None,
) -> Plan:
    """Fix the findings in `targets`, and then those that the fixes bring to light.

    `rules` replaces the built-in rules and the plug-ins. `transforms` run after the rules, and
    count as unsafe fixes, since no finding vouches for them.
    `review` is asked about each fix, and sees its changes along with those of the fixes it needs.
    They are worked out only if it looks, and are empty for a fix that cannot be made.
    """
    planner = _Planner(project, settings, frozenset(targets), rules, review)
    passes = planner.run_rules(progress, earlier)
    steps = []
    if series and passes:
        known = all_rules(settings) if rules is None else rules
        steps = series_of(passes, {rule.name: rule.doc for rule in known})
    if transforms is None:
        transforms = load_plugins(settings.plugins).transforms if rules is None else ()
    for transform in transforms:
        if any(_runs(transform, each) for each in (settings, *settings.inner)):
            step = planner.run_transform(transform)
            steps += [step] if series and step.changes else []
    return planner.result(steps)


def preview(project: Project, findings: Iterable[Finding]) -> tuple[Change, ...]:
    """The changes of these fixes alone, or none if they cannot be made."""
    return previewer(project)(list(findings))


def previewer(project: Project) -> Callable[[Sequence[Finding]], tuple[Change, ...]]:
    """`preview` for one group after another, which learns the project's style only once."""
    applier = FixApplier(project)
    return lambda findings: applier.preview_each([findings])[0]


def _carried_along(finding: Finding, gone: list[Finding]) -> Finding:
    """A finding in inserted text may be an old one, whose code a fix has put on a line ahead."""
    if finding.span[:2] == finding.span[2:]:
        wording = attrgetter("rule", "path", "message")
        for old in gone:
            if wording(old) == wording(finding) and old.span >= finding.span:
                gone.remove(old)
                return old
    return finding


class _Planner:
    """Findings are kept as they stand in the original files, whichever pass met them."""

    def __init__(
        self,
        project: Project,
        settings: Settings,
        targets: frozenset[str],
        rules: Sequence[Rule] | None,
        review: Review | None,
    ) -> None:
        self._project, self._settings, self._targets = project, settings, targets
        self._rules, self._review = rules, review
        self._history = History()
        self._links: list[set[str]] = []
        self._problems: set[Problem] = set()
        self._troubled: set[str] = set()  # files that the rules or their fixes failed on
        self._originals: dict[Finding, Finding] = {}  # for the findings of the latest scan
        self._met: dict[Finding, None] = {}
        self._open: dict[Finding, str | None] = {}  # with the reason why its fix is held back
        self._reported: dict[Finding, str | None] = {}
        self._made: dict[Finding, set[_Addition]] = {}
        self._answers: dict[Finding, bool] = {}
        self._review_stopped = False
        self._cuts: tuple[Cut, ...] = ()

    def run_rules(self, progress: Progress | None, earlier: Scan | None) -> list[Pass]:
        settings, targets, rules = self._settings, self._targets, self._rules
        found = scan(
            self._project, settings, targets, rules=rules, progress=progress, earlier=earlier
        )
        passes: list[Pass] = []
        project = self._project
        while True:
            self._take_stock(found)
            selection = self._choose(found)
            if len(passes) == MOST_PASSES:
                reason = "the fixes keep leading to new findings"
                selection.hold(dict.fromkeys(selection.chosen, reason))
            applier = FixApplier(project)
            if self._review:
                previews = Previews(
                    applier, selection.needs, filter(selection.stands, found.findings)
                )
                selection.review(partial(self._accepts, previews))
            outcome = make_fixes(applier, selection)
            self._record(outcome, selection)
            if not outcome.files:
                return passes
            passes.append(Pass(applier, outcome))
            project = self._current()
            found = scan(project, settings, targets, rules=rules, earlier=found)

    def _current(self) -> Project:
        files = self._history.files
        return self._project.with_overlay({path: file.after for path, file in files.items()})

    def _take_stock(self, found: Scan) -> None:
        """Match the findings of a scan with those of the earlier ones."""
        history = self._history
        self._give_up(found.problems)
        self._cuts = tuple(map(history.move_cut, found.cuts))
        known = {history.identity(f, is_original=True): f for f in self._met}
        findings = (*found.findings, *(entry.finding for entry in found.withheld))
        twins = [known.pop(history.identity(f, is_original=False), None) for f in findings]
        gone = sorted((f for f in known.values() if f not in self._made), key=lambda f: f.span)
        self._originals = {
            finding: twin or _carried_along(history.move(finding, "backward"), gone)
            for finding, twin in zip(findings, twins, strict=True)
        }
        self._met.update(dict.fromkeys(self._originals.values()))
        self._open = {
            self._originals[f]: _FUTILE if not f.fix and self._originals[f] in self._made else None
            for f in found.findings
        }

    def _give_up(self, problems: Collection[Problem]) -> None:
        self._problems.update(problems)
        self._troubled.update(problem.path for problem in problems)

    def _choose(self, found: Scan) -> FixSelection:
        selection = FixSelection(found, self._settings)
        selection.keep_within(self._why_untouchable)
        selection.hold(dict.fromkeys(filter(self._repeats, selection.chosen), _FUTILE))
        return selection

    def _repeats(self, finding: Finding) -> bool:
        """Whether the fix would add once more what has already failed to end the finding.

        The same code at another place is no repeat: one tensor may reach several calls.
        """
        earlier = self._made.get(self._originals[finding])
        return bool(earlier and (additions := self._additions(finding)) and additions <= earlier)

    def _additions(self, finding: Finding) -> set[_Addition]:
        return {
            (edit.kind, edit.text, edit.path, self._history.old_line(edit.path, edit.span.line))
            for edit in (finding.fix.edits if finding.fix else ())
            if edit.kind not in _ONLY_REMOVE
        }

    def _why_untouchable(self, path: str) -> str | None:
        if path not in self._targets:
            return "is outside the targets"
        if path in self._troubled:
            return "could not be handled"
        try:
            return "is generated" if self._project.source(path).generated else None
        except FileError as error:
            return str(error)

    def _accepts(self, previews: Previews, finding: Finding) -> bool:
        original = self._originals[finding]
        if original not in self._answers:
            self._answers[original] = self._ask(original, previews.of(finding))
        return self._answers[original]

    def _ask(self, finding: Finding, changes: Sequence[Change]) -> bool:
        try:
            return not self._review_stopped and (not self._review or self._review(finding, changes))
        except StopReview:
            self._review_stopped = True
            return False

    def _record(self, outcome: PassResult, selection: FixSelection) -> None:
        for finding, reason in selection.held.items():
            if self._originals.get(finding) in self._open:
                self._open[self._originals[finding]] = reason
        for finding in outcome.fixed if outcome.files else ():
            self._made.setdefault(self._originals[finding], set()).update(self._additions(finding))
            self._open.pop(self._originals[finding], None)
        self._give_up(outcome.problems)
        self._links += linked_files(outcome.fixed)
        self._history.record(outcome.files)
        self._reported.update(self._open)

    def run_transform(self, transform: Transform) -> Step:
        name = transform.name
        paths = (
            p
            for p in sorted(self._targets - self._troubled)
            if _runs(transform, self._settings.at(p)) and not self._settings.ignores_in(p, name)
        )
        files, problems = run_transform(transform, self._current(), paths)
        self._problems.update(problems)
        for path, file in list(files.items()):
            finding = Finding(
                name, path, Span(1, 0, 1, 0), transform.summary, fix=Fix(transform.summary, ())
            )
            if not self._ask(finding, changes_of({path: file})):
                del files[path]
        self._history.record(files)
        return Step(
            name, commit_message(f"Apply {name}", explanation(transform.doc)), changes_of(files)
        )

    def result(self, steps: Iterable[Step]) -> Plan:
        remaining = sorted(self._open, key=_position)
        fixed = (each for each in {**self._reported, **self._made} if each not in self._open)
        return Plan(
            changes_of(self._history.files, self._links),
            tuple(steps),
            tuple(sorted(fixed, key=_position)),
            tuple(remaining),
            tuple(sorted(self._problems)),
            tuple(Held(each, reason) for each in remaining if (reason := self._open[each])),
            tuple(self._history.move(each, "forward") for each in remaining),
            self._cuts,
        )


def _runs(transform: Transform, settings: Settings) -> bool:
    return settings.unsafe_fixes and settings.selects(transform.name)


def _position(finding: Finding) -> tuple[str, Span, str]:
    return finding.path, finding.span, finding.rule

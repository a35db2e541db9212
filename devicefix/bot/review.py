"""Reviews a pull request: one comment for each new finding on its changed lines."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..engine.scan import scan
from ..model.findings import Finding
from ..output.diff import unified_diff
from ..report import ci
from ..report.items import describe
from ..report.machine import github_report
from . import marker
from .body import Narrator
from .clone import Clone
from .errors import BotError, RefusedError
from .fingerprints import Fingerprints
from .forge import ChangedFile, PullRequest, Repository, ReviewComment
from .hunks import added_lines, stored_lines
from .markdown import MAX_BODY_BYTES, Section, code, count, fenced, fit
from .marker import Marker, read_marker
from .proof import Proof
from .remarks import Remark, make_remarks
from .session import Action, Outcome, Session
from .snapshot import Snapshot, take_snapshot

MAX_COMMENTS = 50
_MAX_LISTED_FILES = 3000  # by GitHub
_TRIES_FOR_A_STEADY_HEAD = 3
_FOOT = (
    "`devicefix apply` makes the fixes in a checkout, and the comment `# devicefix: ignore[RULE]` "
    "silences a finding. None is raised twice."
)


def review(session: Session, repository: Repository, number: int) -> Outcome:
    forge = session.forge
    with session.clone(repository) as clone:
        for _ in range(_TRIES_FOR_A_STEADY_HEAD):
            pull = forge.pull_request(repository, number)
            if not pull.is_open:
                return Outcome(Action.SKIPPED, f"{pull.url} is closed")
            # The list names no commit. It is this head's if the head is the same before and after.
            files = forge.changed_files(repository, pull)
            if clone.fetch(f"refs/pull/{number}/head") == pull.head:
                return _review_head(session, repository, pull, files, clone)
    raise BotError(f"The head of {pull.url} keeps moving. Run again.")


def _review_head(
    session: Session,
    repository: Repository,
    pull: PullRequest,
    files: Sequence[ChangedFile],
    clone: Clone,
) -> Outcome:
    snapshot = take_snapshot(clone, pull.head, session.overrides)
    found = scan(snapshot.project, snapshot.settings, snapshot.targets)
    if session.trace:
        found = Proof(session.trace, snapshot).added_to(found)
    added = {path: added_lines(patch) for path, patch in files if patch}
    for path, cause in (*snapshot.problems, *found.problems):
        if path in added:
            session.log.say(f"{repository.name}: warning: {path}: {cause}")
    for cut in found.cuts:
        if cut.path in added:
            session.log.say(f"{repository.name}: not looked at: {cut.path}: {cut.cause}")
    for warning in _blind_spots(files, found.findings):
        session.log.say(f"{repository.name}: warning: {warning}")

    names = Fingerprints(snapshot.project)
    markers = map(read_marker, session.forge.review_bodies(repository, pull))
    raised = {name for earlier in markers if earlier for name in earlier.findings}
    in_changed_files = [finding for finding in found.findings if finding.path in added]
    raised = names.recognise(in_changed_files, raised)
    anchors = {
        finding: line
        for finding in in_changed_files
        if names.of(finding) not in raised and (line := _anchor(snapshot, finding, added))
    }
    findings = list(anchors)[: marker.MAX_FINGERPRINTS]
    if not findings:
        return Outcome(Action.UNCHANGED, f"nothing new on the changed lines of {pull.url}")

    narrator, total = Narrator(repository, snapshot), count(len(findings), "finding")
    comments = [
        _comment(remark, anchors, narrator)
        for remark in make_remarks(snapshot, found, findings[:MAX_COMMENTS], added)
    ]
    head = (
        f"{Marker(frozenset(map(names.of, findings)))}\n\n"
        f"devicefix has {total} on the changed lines. Such code can end in PyTorch's "
        '"Expected all tensors to be on the same device".'
    )
    rest = Section("### Without a comment", list(map(narrator.tell, findings[MAX_COMMENTS:])))
    body = fit(head, [rest], _FOOT)
    if session.dry_run:
        shown = (f"## {code(f'{each.path}:{each.last_line}')}\n\n{each.body}" for each in comments)
        session.log.show("\n\n".join([body, *shown]) + "\n")
        return Outcome(Action.UPDATED, f"would review {pull.url} with {total}")
    try:
        session.forge.post_review(repository, pull, body, comments)
    except RefusedError as error:
        if error.status != 403:
            raise
        session.log.show(_annotations(snapshot, findings))
        advice = "suggestions need `pull-requests: write`, which a fork's pull request never has"
        return Outcome(Action.UNCHANGED, f"printed {total} as annotations; {advice}")
    return Outcome(Action.UPDATED, f"reviewed {pull.url} with {total}")


def _blind_spots(files: Sequence[ChangedFile], findings: Sequence[Finding]) -> list[str]:
    faulty = {finding.path for finding in findings}
    warnings = [
        f"{path}: GitHub shows no diff of it, so its findings are left to `devicefix check`"
        for path, patch in files
        if patch is None and path in faulty
    ]
    if len(files) >= _MAX_LISTED_FILES:
        warnings.append(f"only the first {_MAX_LISTED_FILES} files are reviewed")
    return warnings


def _anchor(
    snapshot: Snapshot, finding: Finding, added: Mapping[str, Collection[int]]
) -> int | None:
    """The first of the finding's lines that the pull request changed."""
    lines = stored_lines(snapshot.project.source(finding.path), finding.span)
    return next((line for line in lines if line in added[finding.path]), None)


def _comment(remark: Remark, anchors: Mapping[Finding, int], narrator: Narrator) -> ReviewComment:
    first = remark.findings[0]
    lines, offer = range(anchors[first], anchors[first] + 1), ""
    if remark.suggestion:
        offer = fenced(remark.suggestion.text, "suggestion")
    elif remark.changes:
        diff = unified_diff(remark.changes).decode(errors="replace").replace("\r", "")
        offer = f"One click cannot apply this fix, so here is all of it:\n\n{fenced(diff, 'diff')}"
    if len(offer.encode()) > MAX_BODY_BYTES // 2:
        offer = "The fix is too long to show here; `devicefix apply` makes it."
    elif remark.suggestion:
        lines = remark.suggestion.lines
    rules = ", ".join(map(code, sorted({finding.rule for finding in remark.findings})))
    items = [narrator.tell(finding, remark.why_unfixed) for finding in remark.findings]
    body = fit("", [Section(f"**devicefix** ({rules})", items)], offer)
    return ReviewComment(first.path, lines[0], lines[-1], body)


def _annotations(snapshot: Snapshot, findings: Sequence[Finding]) -> str:
    project = snapshot.project
    items = ci.items_from_folder(project.root, (describe(project, each) for each in findings))
    ci.add_to_job_summary(ci.job_summary(items, ()))
    return f"{github_report(items, ())}\n"

"""Keeps one pull request of fixes open in a repository.

Each step is decided from what the server holds, so a run that was killed is completed by the next.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..output.diff import unified_diff
from ..report.ci import from_folder
from ..report.items import describe_cuts
from ..report.styles import unstyle
from ..report.text import skipped_report
from .body import TITLE, WITHDRAWAL, marker_for, pull_request_body
from .branch import Branch, commit_steps, inspect_branch, is_current
from .clone import Clone
from .errors import BotError
from .forge import PullRequest, Repository
from .forks import existing_fork, make_fork
from .markdown import count
from .marker import Marker, read_marker, with_marker
from .offer import Offer, make_offer
from .session import Action, Outcome, Session
from .snapshot import take_snapshot


def keep_up(session: Session, repository: Repository, *, may_open: bool = True) -> Outcome:
    if repository.archived:
        return Outcome(Action.SKIPPED, "is archived")
    if not repository.takes_pull_requests:
        return Outcome(Action.SKIPPED, "has pull requests turned off")
    forge = session.forge
    pulls = forge.pull_requests_from(repository, session.branch)
    declined, forker = _declined(pulls), _forker(session, repository)
    if forker:
        if repository.read_only and not repository.open_to_strangers:
            return Outcome(Action.SKIPPED, "takes pull requests only from collaborators")
        if own := next((pull for pull in pulls if pull.is_open), None):
            return Outcome(Action.SKIPPED, f"runs devicefix itself, in {own.url}")
        pulls = forge.pull_requests_from(repository, session.branch, forker)
    elif repository.read_only and not session.dry_run:
        raise BotError(
            "The token's user cannot push here. Give it write access, or use --fork or --dry-run."
        )
    pull = next((pull for pull in pulls if pull.is_open), None)
    if not may_open and pull is None:
        return Outcome(Action.SKIPPED, "waits for a later run, as --max-new is reached")
    if pull and not session.trace and (read_marker(pull.body) or Marker()).traced:
        return Outcome(Action.SKIPPED, f"{pull.url} has proven fixes; only --trace updates it")
    with session.clone(repository) as clone:
        return _Upkeep(session, repository, pulls, clone, forker).run(declined | _declined(pulls))


def _forker(session: Session, repository: Repository) -> str | None:
    """The user whose fork holds the branch. Nobody can fork a repository of their own."""
    user = session.forge.user() if session.fork else None
    return None if user and repository.name.lower().startswith(f"{user.lower()}/") else user


def _declined(pulls: Sequence[PullRequest]) -> set[str]:
    markers = (read_marker(pull.body) for pull in pulls if not pull.is_open and not pull.merged)
    return {
        name for marker in markers if marker and not marker.withdrawn for name in marker.findings
    }


def _is_withdrawn(pull: PullRequest) -> bool:
    marker = read_marker(pull.body)
    return marker is not None and marker.withdrawn


class _Upkeep:
    def __init__(
        self,
        session: Session,
        repository: Repository,
        pulls: Sequence[PullRequest],
        clone: Clone,
        forker: str | None,
    ) -> None:
        self._session, self._repository, self._pulls = session, repository, pulls
        self._clone, self._forker = clone, forker
        self._home: Repository | None = repository  # of the branch; None until there is a fork
        if forker:
            self._home = existing_fork(session.forge, repository, forker, pulls)
        self._pull = next((pull for pull in pulls if pull.is_open), None)
        # A maintainer may have pointed the pull request at another branch.
        self._base_branch = (
            self._pull.base_branch if self._pull else session.base or repository.default_branch
        )

    def run(self, declined: set[str]) -> Outcome:
        session, clone, name = self._session, self._clone, self._session.branch
        if name in (self._base_branch, self._repository.default_branch):
            raise BotError(f"The bot does not push to {name}. Name its own branch with --branch.")
        if not clone.remote_tips(self._base_branch):
            if self._base_branch == self._repository.default_branch:
                return Outcome(Action.SKIPPED, "is empty")
            raise BotError(f"There is no branch {self._base_branch}. Check --base.")
        base = clone.fetch(f"refs/heads/{self._base_branch}")
        branch = self._inspect(base)
        if not branch.foreign:
            snapshot = take_snapshot(clone, base, session.overrides)
            offer = make_offer(snapshot, declined, session.trace)
            self._warn(offer)
            if not offer.plan.steps:
                return self._stand_down(offer, branch)
            if self._home is None and not session.dry_run:  # Only now is a fork of any use.
                self._home = make_fork(session.forge, self._repository, clone)
                branch = self._inspect(base)
            if not branch.foreign:
                return self._propose(offer, branch)
        advice = "merge or delete it to get new fixes"
        return Outcome(Action.SKIPPED, f"{name} has someone else's commit; {advice}")

    def _inspect(self, base: str) -> Branch:
        name, clone = self._session.branch, self._clone
        if self._home is None:
            return Branch()
        clone.branch_url = self._home.clone_url
        if clone.tip_of_own(name) is None:
            return Branch()
        return inspect_branch(clone, name, self._base_branch, base, self._pulls)

    def _warn(self, offer: Offer) -> None:
        say, name = self._session.log.say, self._repository.name
        for path, cause in offer.problems:
            say(f"{name}: warning: {path}: {cause}")
        skipped = from_folder(
            offer.snapshot.project.root, describe_cuts(offer.snapshot.project, offer.plan.cuts)
        )
        for line in unstyle(skipped_report(skipped)).splitlines():
            say(f"{name}: {line}")

    def _propose(self, offer: Offer, branch: Branch) -> Outcome:
        session, repository, pull = self._session, self._repository, self._pull
        if branch.tip and is_current(self._clone, branch, offer.snapshot, offer.plan.changes):
            head = branch.tip
        else:
            head = commit_steps(self._clone, offer.snapshot, offer.plan.steps)
        marker = marker_for(offer, head)
        body = pull_request_body(repository, offer, marker)
        fixes = count(len(offer.plan.fixed), "fix")
        if session.dry_run:
            session.log.show(f"{body}\n\n")
            session.log.show(unified_diff(offer.plan.changes))
        if pull and head == branch.tip and read_marker(pull.body) == marker:
            return Outcome(Action.UNCHANGED, f"{pull.url} is up to date")
        action = Action.UPDATED if pull else Action.OPENED
        if session.dry_run:
            verb = f"update {pull.url}" if pull else "open a pull request"
            return Outcome(action, f"would {verb} with {fixes}")
        if head != branch.tip:
            self._clone.push_on(self._base_branch, session.branch, branch.tip, head)
        pull = pull or session.forge.open_pull_request(
            repository, session.branch, self._base_branch, TITLE, body, self._forker
        )
        if read_marker(pull.body) != marker:
            session.forge.edit(repository, pull, body=body)
        return Outcome(action, f"{action.value} {pull.url} with {fixes}")

    def _stand_down(self, offer: Offer, branch: Branch) -> Outcome:
        session, repository, pull = self._session, self._repository, self._pull
        if pull is None:
            # A declined pull request keeps its branch, so that it can be reopened.
            kept = any(old.head == branch.tip and not _is_withdrawn(old) for old in self._pulls)
            if branch.tip and not kept and not session.dry_run:
                self._clone.push(session.branch, branch.tip, None)
            return Outcome(Action.UNCHANGED, _nothing_to_offer(offer))
        unreadable = {problem.path for problem in offer.problems}
        if unreadable and (
            paths := [
                file.path
                for file in session.forge.changed_files(repository, pull)
                if file.path in unreadable
            ]
        ):
            return Outcome(Action.SKIPPED, f"{pull.url} stays open while {paths[0]} is unreadable")
        if session.dry_run:
            return Outcome(Action.CLOSED, f"would close {pull.url}, which is no longer needed")
        session.forge.comment_once(repository, pull, WITHDRAWAL)
        body = with_marker(pull.body, Marker(withdrawn=True))
        session.forge.edit(repository, pull, state="closed", body=body)
        if branch.tip:
            self._clone.push(session.branch, branch.tip, None)
        return Outcome(Action.CLOSED, f"closed {pull.url}, which is no longer needed")


def _nothing_to_offer(offer: Offer) -> str:
    notes = ["nothing to offer"]
    if offer.declined:
        notes.append(f"{count(len(offer.declined), 'fix')} declined before")
    if offer.unfixed:
        notes.append(f"{count(len(offer.unfixed), 'finding')} left for `devicefix check` to show")
    return "; ".join(notes)

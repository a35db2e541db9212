"""The few things that the bot asks of GitHub, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .auth import Installation
from .errors import RefusedError
from .transport import Json, Transport


class Repository(NamedTuple):
    id: int
    name: str  # OWNER/REPO
    clone_url: str
    html_url: str
    default_branch: str
    fork: bool
    archived: bool
    takes_pull_requests: bool
    read_only: bool
    open_to_strangers: bool  # it takes pull requests from those who cannot push
    parent_id: int | None  # of the repository that it is a fork of


class PullRequest(NamedTuple):
    number: int
    url: str
    body: str
    is_open: bool
    merged: bool
    head: str  # a commit
    base_branch: str
    source: str | None  # OWNER/REPO of its branch; None if that fork was deleted


class ChangedFile(NamedTuple):
    path: str
    patch: str | None  # GitHub leaves out a large one


class ReviewComment(NamedTuple):
    path: str
    first_line: int
    last_line: int
    body: str


class Forge:
    def __init__(self, transport: Transport) -> None:
        self._api = transport
        self.credentials = transport.credentials

    def repository(self, name: str) -> Repository:
        return _repository(self._api.get(f"/repos/{name}"))

    def repositories(self, account: str) -> list[Repository]:
        """Those of an organisation or user that the credentials reach, by name."""
        if isinstance(self.credentials, Installation):
            items = list(self._api.pages("/installation/repositories", key="repositories"))
        else:
            try:
                items = list(self._api.pages(f"/orgs/{account}/repos", sort="full_name"))
            except RefusedError as error:
                if error.status != 404:
                    raise
                items = list(self._api.pages(f"/users/{account}/repos", sort="full_name"))
                items += self._private_repositories(account)
        # A repository that is made during the paging shifts another onto two pages.
        unique = {item["id"]: _repository(item) for item in items}
        return sorted(unique.values(), key=lambda found: found.name.lower())

    def _private_repositories(self, account: str) -> list[Json]:
        """GitHub lists them only among those of the token's own user."""
        try:
            items = list(self._api.pages("/user/repos", visibility="private", sort="full_name"))
        except RefusedError as error:
            if error.status != 403:  # A workflow's token has no user.
                raise
            return []
        return [item for item in items if _owner(item["full_name"]) == account.lower()]

    def user(self) -> str:
        """The account of a personal token."""
        return str(self._api.get("/user")["login"])

    def find_fork(self, repository: Repository, name: str) -> Repository | None:
        try:
            found = self.repository(name)
        except RefusedError as error:
            if error.status != 404:
                raise
            return None
        return found if found.parent_id == repository.id else None

    def make_fork(self, repository: Repository) -> Repository:
        """GitHub answers with the user's fork if there is one, whatever its name."""
        path = f"/repos/{repository.name}/forks"
        return _repository(self._api.write("POST", path, {"default_branch_only": True}))

    def pull_request(self, repository: Repository, number: int) -> PullRequest:
        return _pull_request(self._api.get(f"/repos/{repository.name}/pulls/{number}"))

    def pull_requests_from(
        self, repository: Repository, branch: str, forker: str | None = None
    ) -> list[PullRequest]:
        """All pull requests from this branch of it or of that user's fork, oldest first."""
        return sorted(map(_pull_request, self._list_from(repository, branch, forker, "all")))

    def open_pull_request(
        self,
        repository: Repository,
        branch: str,
        base: str,
        title: str,
        body: str,
        forker: str | None = None,
    ) -> PullRequest:
        """Open a pull request, or return the one that another run has just opened."""

        def find_open() -> Json | None:
            return next(iter(self._list_from(repository, branch, forker, "open")), None)

        head = f"{forker}:{branch}" if forker else branch
        request = {"title": title, "head": head, "base": base, "body": body}
        try:
            reply = self._api.write("POST", f"/repos/{repository.name}/pulls", request, find_open)
        except RefusedError as error:
            if "already exists" not in error.reason or (existing := find_open()) is None:
                raise
            reply = existing
        return _pull_request(reply)

    def edit(self, repository: Repository, pull: PullRequest, **fields: str) -> None:
        self._api.write("PATCH", f"/repos/{repository.name}/pulls/{pull.number}", fields)

    def comment_once(self, repository: Repository, pull: PullRequest, body: str) -> None:
        path = f"/repos/{repository.name}/issues/{pull.number}/comments"
        if self._find_by_body(path, body) is None:
            self._api.write("POST", path, {"body": body}, lambda: self._find_by_body(path, body))

    def changed_files(self, repository: Repository, pull: PullRequest) -> list[ChangedFile]:
        items = self._api.pages(f"/repos/{repository.name}/pulls/{pull.number}/files")
        return [
            # A file that was only renamed has no patch either.
            ChangedFile(item["filename"], item.get("patch") if item["additions"] else "")
            for item in items
        ]

    def review_bodies(self, repository: Repository, pull: PullRequest) -> list[str]:
        items = self._api.pages(f"/repos/{repository.name}/pulls/{pull.number}/reviews")
        return [item["body"] or "" for item in items]

    def post_review(
        self,
        repository: Repository,
        pull: PullRequest,
        body: str,
        comments: Sequence[ReviewComment],
    ) -> None:
        path = f"/repos/{repository.name}/pulls/{pull.number}/reviews"
        review = {
            "commit_id": pull.head,
            "event": "COMMENT",
            "body": body,
            "comments": [_comment_json(comment) for comment in comments],
        }
        self._api.write("POST", path, review, lambda: self._find_by_body(path, body))

    def _list_from(
        self, repository: Repository, branch: str, forker: str | None, state: str
    ) -> list[Json]:
        def is_ours(item: Json) -> bool:
            """Not every server honours `head`, and any fork may have a branch of the same name."""
            is_own_branch = (item["head"]["repo"] or {}).get("id") == repository.id
            if forker is None:
                return is_own_branch
            return not is_own_branch and (item["user"] or {}).get("login") == forker

        head = f"{forker or repository.name.partition('/')[0]}:{branch}"
        items = self._api.pages(f"/repos/{repository.name}/pulls", state=state, head=head)
        return [item for item in items if item["head"]["ref"] == branch and is_ours(item)]

    def _find_by_body(self, path: str, body: str) -> Json | None:
        items = self._api.pages(path)
        return next((item for item in items if (item["body"] or "").strip() == body.strip()), None)


def _owner(name: str) -> str:
    return name.partition("/")[0].lower()


def _repository(data: Json) -> Repository:
    # An App's token sees every permission as false, `pull` included, which tells nothing.
    permissions = data.get("permissions") or {}
    return Repository(
        id=data["id"],
        name=data["full_name"],
        clone_url=data["clone_url"],
        html_url=data["html_url"],
        default_branch=data["default_branch"],
        fork=data["fork"],
        archived=bool(data.get("archived") or data.get("disabled")),
        takes_pull_requests=data.get("has_pull_requests", True),
        read_only=bool(permissions.get("pull") and not permissions.get("push")),
        open_to_strangers=data.get("pull_request_creation_policy") != "collaborators_only",
        parent_id=(data.get("parent") or {}).get("id"),
    )


def _pull_request(data: Json) -> PullRequest:
    return PullRequest(
        number=data["number"],
        url=data["html_url"],
        body=data["body"] or "",
        is_open=data["state"] == "open",
        merged=data.get("merged_at") is not None,
        head=data["head"]["sha"],
        base_branch=data["base"]["ref"],
        source=(data["head"]["repo"] or {}).get("full_name"),
    )


def _comment_json(comment: ReviewComment) -> Json:
    data = {"path": comment.path, "body": comment.body, "line": comment.last_line, "side": "RIGHT"}
    if comment.first_line < comment.last_line:
        data |= {"start_line": comment.first_line, "start_side": "RIGHT"}
    return data

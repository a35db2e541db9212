"""What to do about each refusal. GitHub does not specify its wording, so each has a fallback."""

from __future__ import annotations

_PERMISSIONS = "Give the token `contents: write` and `pull-requests: write` on this repository."
_NEW_TOKEN = "The token is wrong or has expired: set GITHUB_TOKEN to a valid one for this server."
_BRANCH_MOVED = "Someone changed the branch during the run, so it was left alone. Run again."

_BY_WORDING = {
    "not permitted to create": (
        'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > '
        "Actions > General, or use a GitHub App."
    ),
    "saml": "Authorise the token for the organisation's single sign-on.",
    "no commits between": "The base already has these changes; the next run tidies up.",
    "head invalid": "The bot's branch was deleted during the run. Run again.",
    "pending review": "Submit or delete the pending review of the token's user.",
    "could not be resolved": "The pull request changed during the run. Run again.",
    "part of the diff": "The pull request changed during the run. Run again.",
}
_BY_STATUS = {
    401: _NEW_TOKEN,
    403: _PERMISSIONS,
    404: (
        "Check the name, the number and --api-url. A private repository also gives 404 to a token "
        "that cannot see it, and a workflow's GITHUB_TOKEN sees only its own."
    ),
    422: "Check that --base and --branch name usable branches, then run again.",
}
_FOR_APP_BY_STATUS = {
    401: "Check that --app-id and the private key belong to one App, and that the clock is right.",
    403: "Check that the App's installation is not suspended.",
    404: "Install the App on this account, and give it access to the repository.",
}
_FOR_GIT_BY_WORDING = {
    "stale info": _BRANCH_MOVED,
    "but expected": _BRANCH_MOVED,
    "create or update workflow": (
        "GitHub takes this push for a change of workflows. Delete the bot's branch and run again, "
        "or use a GitHub App with `workflows: write`. With --fork, sync the fork first."
    ),
    "protected branch": "Exempt the bot's branch from protection, or name another with --branch.",
    "rule violations": "Exempt the bot's branch from the ruleset, or name another with --branch.",
    "cannot lock ref": "Another branch's name is in the way. Name another with --branch.",
    "authentication failed": _NEW_TOKEN,
    "could not read username": _NEW_TOKEN,
    "error: 403": _PERMISSIONS,
    "not found": _BY_STATUS[404],
    "certificate": "Point GIT_SSL_CAINFO at the server's certificate authority.",
}


def api_remedy(status: int, reason: str, path: str) -> str:
    if status == 403 and (path == "/user" or path.endswith("/forks")):
        return "--fork needs a personal token that may fork, and a repository that allows it."
    as_app = path.startswith("/app/") or path.endswith("/installation")
    by_status = _FOR_APP_BY_STATUS if as_app else _BY_STATUS
    return _match(_BY_WORDING, reason) or by_status.get(status, "Check --api-url and run again.")


def git_remedy(complaint: str) -> str:
    return _match(_FOR_GIT_BY_WORDING, complaint) or "Mend what git reports, then run again."


def _match(remedies: dict[str, str], text: str) -> str | None:
    return next((remedy for words, remedy in remedies.items() if words in text.lower()), None)

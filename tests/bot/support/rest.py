"""GitHub's REST operations, with the 422 rules that its OpenAPI description does not hold."""

import re
import time
from datetime import datetime, timezone

from .description import template_pattern

MAX_BODY = 65_536
REPO = "/repos/{owner}/{repo}"
PULL = REPO + "/pulls/{pull_number}"
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, message, errors=None):
        self.status, self.body = status, {"message": message, "documentation_url": "x"}
        if errors:
            self.body["errors"] = errors


def invalid(message):
    return Refusal(422, "Validation Failed", [{"code": "custom", "message": message}])


def route(method, template, status=200):
    def register(handler):
        ROUTES.append((method, template, template_pattern(template), status, handler))
        return handler

    return register


def find_repository(hub, owner, name):
    if f"{owner}/{name}" not in hub.repositories:
        raise Refusal(404, "Not Found")
    repository = hub.repositories[f"{owner}/{name}"]
    repository.publish_pull_refs()
    return repository


def find_pull(hub, owner, name, number):
    repository = find_repository(hub, owner, name)
    if int(number) > len(repository.pulls):
        raise Refusal(404, "Not Found")
    return repository, repository.pulls[int(number) - 1]


def repository_json(hub, repository):
    return {
        "id": list(hub.repositories).index(repository.name) + 1,
        "full_name": repository.name,
        "html_url": f"{hub.url}/{repository.name}",
        "clone_url": f"{hub.url}/{repository.name}.git",
        "default_branch": "main",
        **repository.traits,
    }


def pull_json(hub, repository, pull):
    source = {"id": 999} if pull.from_fork else repository_json(hub, repository)
    if pull.source:
        is_deleted = hub.repositories.get(pull.source.name) is not pull.source
        source = None if is_deleted else repository_json(hub, pull.source)
    return {
        "number": pull.number,
        "html_url": f"{hub.url}/{repository.name}/pull/{pull.number}",
        "state": pull.state,
        "user": {"login": pull.author},
        "title": pull.title,
        "body": pull.body or None,
        "merged_at": "2025-01-01T00:00:00Z" if pull.merged else None,
        "head": {"ref": pull.branch, "sha": repository.head_of(pull), "repo": source},
        "base": {"ref": pull.base},
    }


def check_length(body):
    if len(body) > MAX_BODY:
        raise invalid(f"body is too long (maximum is {MAX_BODY} characters)")


@route("GET", REPO)
def get_repository(hub, request, owner, name):
    repository = find_repository(hub, owner, name)
    parent = {"parent": repository_json(hub, repository.parent)} if repository.parent else {}
    return repository_json(hub, repository) | parent


@route("GET", "/user")
def get_user(hub, request):
    return {"login": hub.login}


@route("GET", "/user/repos")
def list_for_token(hub, request):
    assert request.query["visibility"] == "private"
    private = [item for item in hub.repositories.values() if item.traits.get("private")]
    return request.page([repository_json(hub, repository) for repository in private])


@route("POST", REPO + "/forks", 202)
def create_fork(hub, request, owner, name):
    repository = find_repository(hub, owner, name)
    return repository_json(hub, hub.fork_of(repository) or hub.fork(repository))


@route("GET", "/orgs/{org}/repos")
def list_for_organisation(hub, request, account):
    if account in hub.users:
        raise Refusal(404, "Not Found")
    return list_owned(hub, request, account, with_private=True)


@route("GET", "/users/{username}/repos")
def list_for_user(hub, request, account):
    return list_owned(hub, request, account, with_private=False)


def list_owned(hub, request, account, with_private):
    owned = [item for name, item in hub.repositories.items() if name.startswith(f"{account}/")]
    if not owned:
        raise Refusal(404, "Not Found")
    shown = [item for item in owned if with_private or not item.traits.get("private")]
    return request.page([repository_json(hub, repository) for repository in shown])


@route("GET", "/installation/repositories")
def list_for_installation(hub, request):
    items = [repository_json(hub, repository) for repository in hub.repositories.values()]
    return {"total_count": len(items), "repositories": request.page(items)}


@route("GET", REPO + "/installation")
def get_repository_installation(hub, request, owner, name):
    find_repository(hub, owner, name)
    return {"id": 7}


@route("GET", "/orgs/{org}/installation")
def get_organisation_installation(hub, request, account):
    if account in hub.users:
        raise Refusal(404, "Not Found")
    return {"id": 7}


@route("GET", "/users/{username}/installation")
def get_user_installation(hub, request, account):
    return {"id": 7}


@route("POST", "/app/installations/{installation_id}/access_tokens", 201)
def create_token(hub, request, installation):
    token, expiry = f"installation-token-{len(hub.tokens)}", time.time() + hub.token_lifetime
    hub.tokens[token] = expiry
    stamp = datetime.fromtimestamp(expiry, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"token": token, "expires_at": stamp}


@route("GET", REPO + "/pulls")
def list_pulls(hub, request, owner, name):
    repository = find_repository(hub, owner, name)
    state, head = request.query.get("state", "open"), request.query.get("head")
    pulls = [
        pull
        for pull in reversed(repository.pulls)
        if state in ("all", pull.state)
        and head in (None, f"{pull.author if pull.source else owner}:{pull.branch}")
    ]
    return [pull_json(hub, repository, pull) for pull in request.page(pulls)]


@route("POST", REPO + "/pulls", 201)
def create_pull(hub, request, owner, name):
    repository, body = find_repository(hub, owner, name), request.body
    head, base = body["head"], body["base"]
    check_length(body["body"])
    if ":" in head:
        author, branch = head.split(":")
        fork = hub.fork_of(repository)
        if author != hub.login or not fork or not fork.tip(branch):
            raise Refusal(422, "Validation Failed", [{"field": "head", "code": "invalid"}])
        pull = repository.add_pull(body["title"], body["body"], branch, base)
        pull.source, pull.author = fork, author
        return pull_json(hub, repository, pull)
    for field in ("head", "base"):
        if repository.tip(body[field]) is None:
            raise Refusal(422, "Validation Failed", [{"field": field, "code": "invalid"}])
    if not repository.log(f"{base}..{head}"):
        raise invalid(f"No commits between {base} and {head}")
    rivals = (pull for pull in repository.pulls if pull.state == "open" and not pull.from_fork)
    if any((pull.branch, pull.base) == (head, base) for pull in rivals):
        raise invalid(f"A pull request already exists for {owner}:{head}.")
    return pull_json(hub, repository, repository.add_pull(body["title"], body["body"], head, base))


@route("GET", PULL)
def get_pull(hub, request, *address):
    return pull_json(hub, *find_pull(hub, *address))


@route("PATCH", PULL)
def update_pull(hub, request, *address):
    repository, pull = find_pull(hub, *address)
    check_length(request.body.get("body", ""))
    if request.body.get("state") == "closed":
        repository.close(pull)
    vars(pull).update(request.body)
    return pull_json(hub, repository, pull)


@route("GET", REPO + "/issues/{issue_number}/comments")
def list_comments(hub, request, *address):
    return request.page([{"body": body} for body in find_pull(hub, *address)[1].comments])


@route("POST", REPO + "/issues/{issue_number}/comments", 201)
def create_comment(hub, request, *address):
    check_length(request.body["body"])
    find_pull(hub, *address)[1].comments.append(request.body["body"])
    return request.body


@route("GET", PULL + "/files")
def list_files(hub, request, *address):
    repository, pull = find_pull(hub, *address)
    entries = [
        {"filename": path, "additions": patch.count("\n+")}
        | ({"patch": patch} if len(patch) <= hub.largest_patch else {})
        for path, patch in repository.patches(pull).items()
    ]
    return request.page(entries)


@route("GET", PULL + "/reviews")
def list_reviews(hub, request, *address):
    reviews = find_pull(hub, *address)[1].reviews
    return request.page([{"body": review["body"]} for review in reviews])


@route("POST", PULL + "/reviews")
def create_review(hub, request, *address):
    (repository, pull), review = find_pull(hub, *address), request.body
    assert review["event"] == "COMMENT", "without an event a review stays pending"
    assert review["commit_id"] in repository.log(f"{pull.base}..{repository.head_of(pull)}", "%H")
    check_length(review["body"])
    patches = repository.patches(pull)
    for comment in review["comments"]:
        check_length(comment["body"])
        if problem := misplacement(comment, patches.get(comment["path"], "")):
            raise Refusal(422, "Unprocessable Entity", [problem])
    pull.reviews.append(review)
    return {"body": review["body"]}


def misplacement(comment, patch):
    last = comment["line"]
    if comment.get("start_line", last - 1) >= last:
        return "Pull request review thread start line must precede the end line."
    for start, length in re.findall(r"^@@ \S+ \+(\d+),?(\d*) @@", patch, re.M):
        hunk = range(int(start), int(start) + int(length or 1))
        if last in hunk and comment.get("start_line", last) in hunk:
            return None
    return "Line could not be resolved"

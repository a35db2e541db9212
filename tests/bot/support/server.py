"""The stand-in's HTTP side: tokens, git, paging, staged faults and the check of each message."""

import base64
import json
import os
import re
import subprocess
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from .description import complete, faults
from .repository import Repository
from .rest import ROUTES, Refusal

TOKEN = "a-token-of-no-special-shape"
APP_ID = "4242"
API = "/api/v3"
PUSH = {"push": True}
DROP = "drop"  # in place of a reply: close the connection


def reply(status, message="Oops", **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return status, headers, json.dumps({"message": message}).encode()


class FakeGitHub(ThreadingHTTPServer):
    def __init__(self, folder, description):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.description = folder, description
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = self.url + API
        self.repositories, self.users, self.login = {}, set(), "helper"
        self.tokens, self.token_lifetime, self.app_key = {TOKEN: float("inf")}, 3600, None
        self.read_only, self.page_size, self.largest_patch = False, 100, 10**6
        self.requests, self.violations, self.staged = [], [], []
        self.tls = None
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def add(self, files, name="acme/app", **traits):
        repository = self.repositories[name] = Repository(self.folder, name, **traits)
        if files:
            repository.commit(files)
        return repository

    def fork_of(self, repository):
        return next(
            (each for each in self.repositories.values() if each.parent is repository), None
        )

    def fork(self, repository, name=None):
        """A fork that shares no objects, so that a push must bring all that it lacks."""
        name = name or f"{self.login}/{repository.name.partition('/')[2]}"
        fork = self.add({}, name + "-1" * (name in self.repositories), fork=True)
        fork.git("fetch", "-q", str(repository.bare), "main:main")
        fork.parent = repository
        return fork

    def stage(self, pattern, outcome, *, times=1, carried_out=False):
        """Meet the next requests that match with `outcome`, before or after carrying them out.

        It is a reply, DROP, or a function. If that returns None, the request goes on as usual.
        """
        self.staged += [(pattern, outcome, carried_out)] * times

    def take_staged(self, line):
        for entry in self.staged:
            if re.search(entry[0], line):
                self.staged.remove(entry)
                return entry[1:]
        return None, False

    def writes(self):
        """The pushes and the API's writes since this was last called."""
        lines, self.requests = self.requests, []
        reads = re.compile("^GET|upload-pack|access_tokens")
        return [line for line in lines if not reads.search(line)]

    def get_request(self):
        client, address = super().get_request()
        return self.tls.wrap_socket(client, server_side=True) if self.tls else client, address

    def handle_error(self, request, client_address):
        """A client that was killed or timed out is no news."""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub, self.target = self.server, urlsplit(self.path)
        self.query, self.reply_headers = dict(parse_qsl(self.target.query)), {}
        self.data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        line = f"{self.command} {self.target.path.removeprefix(API)}"
        hub.requests.append(line)
        outcome, carried_out = hub.take_staged(
            line if self.path.startswith(API) else f"{self.command} {self.path}"
        )
        usual = self.carry_out() if carried_out else None
        outcome = (outcome() if callable(outcome) else outcome) or usual or self.carry_out()
        if outcome != DROP:
            status, headers, data = outcome
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass

    def carry_out(self):
        try:
            return self.serve_api() if self.path.startswith(API) else self.serve_git()
        except Exception:
            self.server.violations.append(traceback.format_exc())
            return reply(400)

    def serve_api(self):
        hub, path = self.server, self.target.path.removeprefix(API)
        template, match, status, handler = next(
            (template, match, status, handler)
            for method, template, pattern, status, handler in ROUTES
            if method == self.command and (match := pattern.fullmatch(path))
        )
        operation = hub.description.operation(self.command, template)
        self.body = json.loads(self.data) if self.data else None
        hub.violations += operation.request_faults(self.query, self.body)
        try:
            self.authorise(as_app=path.endswith(("/installation", "/access_tokens")))
            value = handler(hub, self, *match.groups())
        except Refusal as refusal:
            status, value = refusal.status, refusal.body
        if schema := operation.reply_schema(status):
            value = complete(schema, value)
            hub.violations += faults(schema, value)
        return status, self.reply_headers, json.dumps(value).encode()

    def authorise(self, as_app):
        token = self.headers.get("Authorization", "").partition(" ")[2]
        if as_app:
            try:
                claims = jwt.decode(token, self.server.app_key, ["RS256"], issuer=APP_ID)
            except jwt.PyJWTError:
                raise Refusal(401, "A JSON web token could not be decoded") from None
            assert claims["iat"] < time.time() < claims["exp"] <= time.time() + 600
        elif self.server.tokens.get(token, 0) < time.time():
            raise Refusal(401, "Bad credentials")
        elif self.server.read_only and self.command != "GET":
            raise Refusal(403, "Resource not accessible by integration")

    def page(self, items):
        size = min(int(self.query.get("per_page", 30)), self.server.page_size)
        number = int(self.query.get("page", 1))
        if len(items) > number * size:
            query = urlencode({**self.query, "page": number + 1})
            self.reply_headers["Link"] = (
                f'<{self.server.url}{self.target.path}?{query}>; rel="next"'
            )
        return items[(number - 1) * size : number * size]

    def serve_git(self):
        hub, headers = self.server, self.headers.get_all("Authorization", [])
        login = base64.b64decode(headers[0].split()[1]).decode() if len(headers) == 1 else ""
        if hub.tokens.get(login.removeprefix("x-access-token:"), 0) < time.time():
            return reply(401, www_authenticate='Basic realm="GitHub"')
        if hub.read_only and "receive-pack" in self.path:
            return reply(403)
        repository = hub.repositories[self.target.path[1:].partition(".git/")[0]]
        if "receive-pack" in self.path and not repository.traits.get("permissions", PUSH)["push"]:
            return reply(403)
        repository.publish_pull_refs()
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(hub.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": self.target.path,
            "QUERY_STRING": self.target.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        command = ["git", "http-backend"]
        output = subprocess.run(command, input=self.data, env=environment, capture_output=True)
        head, _, data = output.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), fields, data

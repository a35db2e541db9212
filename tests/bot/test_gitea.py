"""The bot against a forge that this project did not write."""

import os
import socket
import subprocess
import time
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import requests

from .support.programs import CORRECT, FAULTY, OTHER_FAULT
from .support.repository import BRANCH
from .support.runner import Bot
from .support.tools import require

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""
NOBODY = 65534


class Gitea:
    def __init__(self, api_url, token, strangers_token):
        self.api_url, self.token, self.strangers_token = api_url, token, strangers_token

    def __call__(self, method, path, **body):
        headers = {"Authorization": f"token {self.token}"}
        reply = requests.request(method, self.api_url + path, json=body or None, headers=headers)
        assert reply.ok, reply.text
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.text

    def add_file(self, path, text):
        content = b64encode(text.encode()).decode()
        self("POST", f"/repos/acme/app/contents/{path}", content=content)


@pytest.fixture
def gitea():
    program = require("gitea", "conda-forge")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Gitea refuses to run as root, and another user cannot enter pytest's folders.
    with TemporaryDirectory(dir="/tmp") as home:
        settings = Path(home, "app.ini")
        settings.write_text(SETTINGS.format(port=port))
        options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"], "USER": "git"}}
        if os.geteuid() == 0:
            options |= {"user": NOBODY, "group": NOBODY}
            os.chown(home, NOBODY, NOBODY)
            os.chown(settings, NOBODY, NOBODY)
        command = [program, "--work-path", home, "--config", settings]
        subprocess.run([*command, "migrate"], capture_output=True, check=True, **options)
        tokens = []
        for name in ("acme", "stranger"):
            account = f"--username {name} --email {name}@example.invalid --random-password"
            create = [*command, "admin", "user", "create", *account.split(), "--access-token"]
            output = subprocess.check_output([*create, "--must-change-password=false"], **options)
            tokens.append(output.decode().partition("successfully created...")[2].split()[0])
        with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options) as server:
            try:
                wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
                yield Gitea(f"http://127.0.0.1:{port}/api/v1", *tokens)
            finally:
                server.kill()


def wait_until(condition):
    for _ in range(600):
        with suppress(ConnectionError):
            if condition():
                return
        time.sleep(0.1)
    pytest.fail("Gitea did not get there in a minute")


def test_clone_push_open_update_and_decline(gitea, waits):
    bot = Bot(gitea.api_url)
    bot.environment["GITHUB_TOKEN"] = gitea.token
    gitea("POST", "/user/repos", name="app", private=True, auto_init=True, default_branch="main")
    gitea.add_file("model.py", FAULTY)

    assert "opened" in bot().stderr
    assert gitea("GET", f"/repos/acme/app/raw/model.py?ref={BRANCH}") == CORRECT
    assert "is up to date" in bot().stderr

    gitea.add_file("other.py", OTHER_FAULT)
    assert "updated" in bot().stderr
    assert "device=" in gitea("GET", f"/repos/acme/app/raw/other.py?ref={BRANCH}")
    (pull,) = gitea("GET", "/repos/acme/app/pulls?state=all")
    assert "other.py" in pull["body"]

    gitea("PATCH", "/repos/acme/app/pulls/1", state="closed")
    assert "2 fixes declined before" in bot().stderr


def test_fork_open_update_and_decline(gitea, waits):
    bot = Bot(gitea.api_url)
    bot.environment["GITHUB_TOKEN"] = gitea.strangers_token
    gitea("POST", "/user/repos", name="app", auto_init=True, default_branch="main")
    gitea.add_file("model.py", FAULTY)

    assert "opened" in bot("acme/app", "--fork").stderr
    assert gitea("GET", f"/repos/stranger/app/raw/model.py?ref={BRANCH}") == CORRECT
    gitea.add_file("other.py", OTHER_FAULT)
    gitea.add_file("notes.txt", "The fork is now two commits behind.")
    assert "updated" in bot("acme/app", "--fork").stderr
    assert "device=" in gitea("GET", f"/repos/stranger/app/raw/other.py?ref={BRANCH}")

    gitea("PATCH", "/repos/acme/app/pulls/1", state="closed")
    assert "2 fixes declined before" in bot("acme/app", "--fork").stderr

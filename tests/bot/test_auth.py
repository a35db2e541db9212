"""Tokens and GitHub Apps."""

import os
import shutil
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .support.programs import FAULTY
from .support.server import APP_ID, TOKEN, reply

GRANT = "POST /app/installations/7/access_tokens"


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def as_app(hub, bot, key):
    hub.app_key = key.public_key()
    hub.tokens.clear()
    layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    pem = key.private_bytes(*layout, serialization.NoEncryption()).decode()
    bot.environment = {"DEVICEFIX_APP_ID": APP_ID, "DEVICEFIX_APP_KEY": pem}
    return bot


def test_an_app_reuses_its_token(hub, app, as_app, tmp_path):
    (tmp_path / "key.pem").write_text(as_app.environment.pop("DEVICEFIX_APP_KEY"))
    as_app("acme/app", "--app-key-file", tmp_path / "key.pem")
    assert (len(app.pulls), hub.requests.count(GRANT)) == (1, 1)


def test_an_app_renews_a_token_that_is_about_to_expire(hub, app, as_app):
    hub.token_lifetime = 100
    as_app()
    assert len(app.pulls) == 1
    assert hub.requests.count(GRANT) > 1


@pytest.mark.parametrize("step", ["POST .*/pulls", "info/refs"])
def test_an_app_renews_a_token_that_was_refused(hub, app, as_app, step):
    hub.stage(step, lambda: hub.tokens.update(dict.fromkeys(hub.tokens, 0)))
    as_app()
    assert (len(app.pulls), hub.requests.count(GRANT)) == (1, 2)


@pytest.mark.parametrize("users", [set(), {"acme"}])
def test_an_app_serves_the_repositories_of_its_installation(hub, app, as_app, users):
    second = hub.add({"model.py": FAULTY}, "acme/second")
    hub.page_size, hub.users = 1, users
    as_app("--org", "acme")
    assert len(app.pulls) == len(second.pulls) == 1


def test_an_apps_faults_name_their_remedies(hub, app, as_app):
    assert "belong to one App" in as_app(status=2, DEVICEFIX_APP_ID="1").stderr
    assert "Install the App" in as_app("acme/absent", status=2).stderr
    assert "needs both" in as_app(status=2, DEVICEFIX_APP_KEY="").stderr
    result = as_app(status=2, DEVICEFIX_APP_KEY="half of a key")
    assert "not an RSA private key" in result.stderr
    assert "half of" not in result.output
    hub.stage("GET .*/pulls", reply(403, "installation-token-0 is suspended"))
    assert "(*** is suspended)" in as_app(status=2).stderr


def test_the_token_is_in_no_argument_file_or_trace(hub, app, bot, tmp_path):
    record, spy = tmp_path / "record", tmp_path / "bin" / "git"
    spy.parent.mkdir()
    spy.write_text(
        f'#!/bin/sh\necho "$@" >> {record}\n'
        f'[ -f "$GIT_DIR/config" ] && cat "$GIT_DIR/config" >> {record}\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    spy.chmod(0o755)
    tracing = {"GIT_TRACE_CURL": str(record), "GIT_TRACE_REDACT": "0"}
    bot(PATH=f"{spy.parent}{os.pathsep}{os.environ['PATH']}", **tracing)
    seen = record.read_text()
    assert "--force-with-lease" in seen
    assert "[core]" in seen
    assert TOKEN not in seen
    assert b64encode(f"x-access-token:{TOKEN}".encode()).decode() not in seen


def test_a_header_from_the_operators_configuration_is_dropped(hub, app, bot, tmp_path):
    (tmp_path / "config").write_text(
        f'[http "{hub.url}/"]\nextraheader = Authorization: Basic eA=='
    )
    bot(GIT_CONFIG_GLOBAL=str(tmp_path / "config"))
    assert len(app.pulls) == 1


def test_a_token_is_found_trimmed_or_refused(hub, app, bot):
    assert "Set GITHUB_TOKEN" in bot(status=2, GITHUB_TOKEN="").stderr
    assert "the token alone" in bot(status=2, GITHUB_TOKEN=f"{TOKEN}\nmore").stderr
    assert hub.requests == []
    assert "wrong or has expired" in bot(status=2, GITHUB_TOKEN="other").stderr
    bot(GITHUB_TOKEN="", GH_TOKEN=f"{TOKEN}\n")
    assert len(app.pulls) == 1

"""Flags that are refused before anything is sent."""

import pytest

from devicefix.cli.bot import command


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dry-run"], "Name either one repository"),
        (["acme/app", "--org", "acme"], "Name either one repository"),
        (["acme/app/pulls"], "OWNER/REPO, not as a URL"),
        (["acme/.."], "OWNER/REPO, not as a URL"),
        (["--org", "acme/app"], "only the name"),
        (["--org", "acme", "--review", "1"], "for one repository"),
        (["--org", "acme", "--shard", "0/2"], "I from 1 to N"),
        (["--org", "acme", "--shard", "3/2"], "I from 1 to N"),
        (["acme/app", "--shard", "1/2"], "need --org"),
        (["acme/app", "--review", "1", "--base", "main"], "pushes nothing"),
        (["acme/app", "--branch", "a:b"], "not a valid name"),
        (["acme/app", "--base", "*"], "not a valid name"),
        (["acme/app", "--select", "tensor-factroy"], "Did you mean 'tensor-factory'"),
    ],
)
def test_wrong_usage(hub, bot, arguments, message):
    assert message in bot(*arguments, status=2).stderr
    assert hub.requests == []


def test_a_password_in_the_address_is_refused_and_not_shown(hub, bot):
    result = bot("acme/app", "--api-url", hub.api_url.replace("//", "//me:hunter2@"), status=2)
    assert "hunter2" not in result.output
    assert hub.requests == []


def test_the_address_is_read_from_the_environment(hub, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", f"{hub.api_url}/")
    assert command.make_context("bot", ["acme/app"]).params["api_url"] == hub.api_url

import time
from importlib import import_module
from types import SimpleNamespace

import pytest

from .support.description import Description
from .support.programs import FAULTY
from .support.runner import Bot
from .support.server import FakeGitHub


@pytest.fixture(autouse=True)
def no_ambient_login(monkeypatch, tmp_path):
    for name in ("GITHUB_TOKEN", "GH_TOKEN", "DEVICEFIX_APP_ID", "DEVICEFIX_APP_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a killed run leaves its clone behind


@pytest.fixture(scope="session")
def description():
    return Description()


@pytest.fixture
def hub(tmp_path, description):
    with FakeGitHub(tmp_path / "hub", description) as server:
        yield server
        server.shutdown()
    assert server.violations == []
    assert server.staged == [], "a staged fault was never met"


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the bot asks to sleep, after faults and between writes. None is slept."""
    waits = SimpleNamespace(after_faults=[], between_writes=[])
    for module, record in (
        ("devicefix.bot.retries", waits.after_faults),
        ("github.Requester", waits.between_writes),
    ):
        clock = SimpleNamespace(sleep=record.append, time=time.time)
        monkeypatch.setattr(import_module(module), "time", clock)
    return waits


@pytest.fixture
def bot(hub, waits):
    return Bot(hub.api_url)


@pytest.fixture
def app(hub):
    return hub.add({"model.py": FAULTY})


@pytest.fixture
def pull(hub, app, bot):
    """The pull request of a first run on acme/app."""
    bot()
    hub.writes()
    return app.pulls[0]

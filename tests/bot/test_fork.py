"""Fixes for a repository that the token cannot push to."""

import shutil

import pytest

from .support.programs import CORRECT, FAULTY, OTHER_FAULT
from .support.repository import BRANCH
from .support.server import reply

READ_ONLY = {"admin": False, "pull": True, "push": False}


@pytest.fixture
def app(hub):
    return hub.add({"model.py": FAULTY}, permissions=READ_ONLY)


@pytest.fixture
def offer(bot):
    return lambda *flags, **options: bot("acme/app", "--fork", *flags, **options).stderr


def test_the_life_of_a_pull_request_from_a_fork(hub, app, bot, offer):
    assert "--fork" in bot(status=2).stderr
    offer()
    fork, (pull,) = hub.repositories["helper/app"], app.pulls
    assert (fork.read(BRANCH, "model.py"), app.tip(BRANCH)) == (CORRECT, None)
    hub.writes()
    assert "is up to date" in offer()
    assert hub.writes() == []

    base = app.commit({"other.py": OTHER_FAULT}, times=70)  # The fork now lags far behind.
    offer()
    assert (fork.log(BRANCH, "%P")[0], app.pulls) == (base, [pull])
    assert "other.py" in pull.body

    app.commit({"model.py": CORRECT, "other.py": None})
    offer()
    assert (pull.state, fork.tip(BRANCH)) == ("closed", None)


def test_no_fork_is_made_without_need(hub, app, offer):
    assert "would open" in offer("--dry-run", status=1)
    app.commit({"model.py": CORRECT})
    assert "nothing to offer" in offer()
    assert hub.writes() == []


def test_a_fork_that_is_not_ready_is_waited_for(hub, app, offer, waits):
    hub.stage("GET /helper/app.git/info/refs", reply(404), times=2)
    offer()
    assert (waits.after_faults, len(app.pulls)) == ([1, 2], 1)


def test_another_repository_of_the_same_name_is_left_alone(hub, app, offer):
    namesake = hub.add({"a.py": ""}, "helper/app")
    offer()
    assert (namesake.tip(BRANCH), app.pulls[0].source.name) == (None, "helper/app-1")
    assert "is up to date" in offer()


def test_work_on_the_branch_of_a_renamed_fork_is_kept(hub, app, offer):
    fork = hub.fork(app, "helper/renamed")
    tip = fork.commit({"notes.txt": "mine"}, BRANCH)
    assert "someone else's commit" in offer()
    assert (fork.tip(BRANCH), app.pulls) == (tip, [])


def test_a_refusal_outlasts_the_fork(hub, app, offer):
    offer()
    app.close(app.pulls[0])
    shutil.rmtree(hub.repositories.pop("helper/app").bare)
    assert "declined before" in offer()
    assert list(hub.repositories) == ["acme/app"]
    # GitHub gives null for a deleted fork, though its description does not say so.
    hub.violations = [each for each in hub.violations if not each.startswith("None ")]


def test_the_repositorys_own_bot_and_its_refusals_come_first(hub, bot, offer):
    app = hub.add({"model.py": FAULTY})
    bot()
    assert "runs devicefix itself" in offer()
    app.close(app.pulls[0])
    assert "declined before" in offer()


def test_a_repository_that_takes_none_from_strangers_is_skipped(hub, app, offer):
    app.traits["pull_request_creation_policy"] = "collaborators_only"
    assert "only from collaborators" in offer()
    assert hub.writes() == []


def test_the_users_own_repository_needs_no_fork(hub, bot):
    own = hub.add({"model.py": FAULTY}, "helper/own")
    bot("helper/own", "--fork")
    assert own.read(BRANCH, "model.py") == CORRECT


@pytest.mark.parametrize(
    "flags", [("--org", "acme"), ("acme/app", "--review=1"), ("acme/app", "--app-id=1")]
)
def test_it_takes_one_named_repository_and_a_user(hub, bot, flags):
    assert "--fork" in bot(*flags, "--fork", status=2).stderr
    assert hub.requests == []

"""Rate limits, lost replies, refusals and killed runs."""

import os
import signal
import ssl
import subprocess
import time

import pytest

from devicefix.bot import transport

from .support.programs import CORRECT, FAULTY, OTHER_FAULT
from .support.repository import BRANCH
from .support.server import DROP, TOKEN, reply
from .support.tools import require

CREATE, LIST = "POST .*/pulls$", "GET .*/pulls$"
PUSH, COMMENT = "POST .*receive-pack", "POST .*/comments"
SECONDARY = "You have exceeded a secondary rate limit."


@pytest.mark.parametrize(
    ("request_line", "limit", "expected"),
    [
        (LIST, reply(429, retry_after=17), [17, 17]),
        (CREATE, reply(403, SECONDARY, retry_after=30), [30, 30]),
        (CREATE, reply(403, SECONDARY), [60, 120]),
        (LIST, reply(429), [60, 120]),
        (PUSH, reply(429), [60, 120]),
    ],
)
def test_rate_limits_are_waited_out_as_asked(hub, app, bot, waits, request_line, limit, expected):
    hub.stage(request_line, limit, times=2)
    bot()
    assert waits.after_faults == expected
    assert len(app.pulls) == 1


def test_the_primary_limit_is_waited_out_until_its_reset(hub, app, bot, waits):
    def limit():
        return reply(403, x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) + 900)

    hub.stage(LIST, limit)
    bot()
    assert waits.after_faults == [pytest.approx(901, abs=5)]


@pytest.mark.parametrize(
    ("fault", "times", "message"), [(429, 6, "does not lift"), (503, 5, "gave up after 5 tries")]
)
def test_tries_are_bounded(hub, app, bot, fault, times, message):
    hub.stage(LIST, reply(fault), times=times)
    assert message in bot(status=2).stderr


@pytest.mark.parametrize(
    ("fault", "carried_out"), [(reply(502), False), (reply(502), True), (DROP, True)]
)
def test_every_step_is_retried_without_a_duplicate(hub, app, bot, waits, fault, carried_out):
    for step in (LIST, "POST .*upload-pack", PUSH, CREATE):
        hub.stage(step, fault, carried_out=carried_out)
    bot()
    app.commit({"model.py": CORRECT})
    for step in (COMMENT, "PATCH", PUSH):
        hub.stage(step, fault, carried_out=carried_out)
    bot()
    (pull,) = app.pulls
    assert (pull.state, len(pull.comments), app.tip(BRANCH)) == ("closed", 1, None)
    assert waits.between_writes


def test_a_review_that_timed_out_is_not_posted_again(hub, app, bot, waits, monkeypatch):
    pull = app.propose({"other.py": OTHER_FAULT})
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 1)

    def hang():
        while not waits.after_faults:
            time.sleep(0.01)

    hub.stage("POST .*/reviews", hang, carried_out=True)
    assert "Timeout" in bot("acme/app", "--review", 1).stderr
    assert len(pull.reviews) == 1


def test_a_pull_request_that_a_rival_run_opened_is_taken_over(hub, app, bot):
    def rival():
        app.add_pull("Rival", "", BRANCH, "main")

    hub.stage(CREATE, rival)
    bot()
    (pull,) = app.pulls
    assert "model.py" in pull.body


@pytest.mark.parametrize("status", [301, 307])
def test_a_renamed_repository_is_followed(hub, app, bot, status):
    hub.stage("acme/old", reply(status, location=f"{hub.api_url}/repos/acme/app"))
    bot("acme/old")
    assert len(app.pulls) == 1


@pytest.mark.parametrize(
    ("request_line", "refusal", "remedy"),
    [
        (LIST, reply(401, f"Bad credentials: {TOKEN}"), "set GITHUB_TOKEN"),
        (CREATE, reply(403, "Resource not accessible by integration"), "pull-requests: write"),
        (
            CREATE,
            reply(403, "GitHub Actions is not permitted to create or approve pull requests."),
            "Settings > Actions > General",
        ),
        (CREATE, reply(422, "Something that GitHub added later"), "Check that --base"),
        (PUSH, reply(403), "contents: write"),
        ("info/refs", reply(401, www_authenticate="Basic"), "set GITHUB_TOKEN"),
        ("GET /repos/acme/app$", (200, {}, b"<html>"), "ends in /api/v3"),
    ],
)
def test_a_refusal_names_its_remedy(hub, app, bot, waits, request_line, refusal, remedy):
    hub.stage(request_line, refusal)
    assert remedy in bot(status=2).stderr
    assert waits.after_faults == []


def test_the_servers_own_refusals_name_their_remedies(hub, app, bot):
    assert "A private repository also gives 404" in bot("acme/absent", status=2).stderr
    assert "Check --base" in bot("acme/app", "--base", "absent", status=2).stderr
    hub.stage(CREATE, app.delete_branch)
    assert "branch was deleted during the run" in bot(status=2).stderr
    app.git("branch", "devicefix")
    assert "Name another with --branch" in bot(status=2).stderr


def test_an_untrusted_certificate_is_not_retried(hub, bot, waits, tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    command = [require("openssl", "your system"), *request.split(), "-keyout", "key", "-out", "pem"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    hub.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    hub.tls.load_cert_chain(tmp_path / "pem", tmp_path / "key")
    result = bot("acme/app", "--api-url", hub.api_url.replace("http", "https"), status=2)
    assert "REQUESTS_CA_BUNDLE" in result.stderr
    assert waits.after_faults == []


def kill_after(step, hub, bot):
    run = bot.start()
    hub.stage(step, lambda: os.killpg(run.pid, signal.SIGKILL), carried_out=True)
    assert run.wait(60) == -signal.SIGKILL


@pytest.mark.parametrize("step", [PUSH, CREATE])
def test_a_killed_opening_is_completed(hub, app, bot, step):
    kill_after(step, hub, bot)
    hub.writes()
    bot()
    assert hub.writes() == (["POST /repos/acme/app/pulls"] if step == PUSH else [])
    assert [pull.state for pull in app.pulls] == ["open"]


def test_a_killed_update_is_completed(hub, app, bot, pull):
    base = app.commit({"model.py": FAULTY.replace("x + extra", "extra + x")})
    kill_after(PUSH, hub, bot)
    hub.writes()
    bot()
    assert hub.writes() == ["PATCH /repos/acme/app/pulls/1"]
    assert base in pull.body


@pytest.mark.parametrize("step", [COMMENT, "PATCH"])
def test_a_killed_closing_is_completed(hub, app, bot, pull, step):
    app.commit({"model.py": CORRECT})
    kill_after(step, hub, bot)
    bot()
    assert (pull.state, len(pull.comments), app.tip(BRANCH)) == ("closed", 1, None)


def test_a_branch_that_never_got_its_pull_request_is_removed_once_needless(hub, app, bot):
    hub.stage(CREATE, reply(403))
    bot(status=2)
    app.commit({"model.py": CORRECT})
    bot()
    assert (app.pulls, app.tip(BRANCH)) == ([], None)

"""How the bot behaves from one run to the next."""

import pytest

from .support.programs import (
    CALLER,
    CORRECT,
    FAULTY,
    FIXED,
    HEADER,
    LOADER,
    OTHER_FAULT,
    UNSAFE,
    layer,
)
from .support.repository import BRANCH
from .support.tools import git

PUSH = "POST /acme/app.git/git-receive-pack"
EDIT = "PATCH /repos/acme/app/pulls/1"


def test_a_rerun_with_nothing_new_writes_nothing(hub, bot, pull):
    assert "is up to date" in bot().stderr
    assert hub.writes() == []


def test_a_base_that_only_moves_causes_no_write(hub, app, bot, pull):
    app.commit({"model.py": f"# A new first line.\n{FAULTY}", "notes.txt": "x"}, times=70)
    bot()
    assert hub.writes() == []


def test_a_conflict_rebuilds_the_branch(hub, app, bot, pull):
    base = app.commit({"model.py": FAULTY.replace("x + extra", "extra + x")})
    bot()
    assert hub.writes() == [PUSH, EDIT]
    assert app.log(BRANCH, "%P")[0] == base
    assert app.read(BRANCH, "model.py") == CORRECT.replace("x + extra", "extra + x")
    assert base in pull.body


def test_other_fixes_rebuild_the_branch_of_the_same_pull_request(app, bot, pull):
    app.commit({"other.py": OTHER_FAULT})
    bot()
    assert app.changed_paths() == ["model.py", "other.py"]
    app.commit({"model.py": f"# devicefix: ignore\n\n{FAULTY}"})
    bot()
    assert app.changed_paths() == ["other.py"]
    assert app.pulls == [pull]
    assert "model.py" not in pull.body


def test_a_new_finding_without_a_fix_changes_only_the_body(hub, app, bot, pull):
    app.commit({"noise.py": UNSAFE})
    bot()
    assert hub.writes() == [EDIT]
    assert "noise.py" in pull.body


def test_a_rewritten_base_rebuilds_the_branch(app, bot, pull):
    base = app.git("commit-tree", "main^{tree}", "-m", "A history without secrets").strip()
    app.git("update-ref", "refs/heads/main", base)
    bot()
    assert app.log(BRANCH, "%H")[1:] == [base]


def add_a_commit(app):
    app.commit({"notes.txt": "mine"}, BRANCH)


def amend(app):
    name, address = app.log(f"main..{BRANCH}", "%an%n%ae")
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address}
    commit = app.git("commit-tree", f"{BRANCH}^{{tree}}", "-p", "main", "-m", "Mine", **author)
    app.git("update-ref", f"refs/heads/{BRANCH}", commit.strip())


def slip_a_commit_underneath(app):
    name, address = app.log(f"main..{BRANCH}", "%an%n%ae")
    identity = {f"GIT_{role}_NAME": name for role in ("AUTHOR", "COMMITTER")}
    identity |= {f"GIT_{role}_EMAIL": address for role in ("AUTHOR", "COMMITTER")}
    mine = app.commit({"notes.txt": "mine"}, "side")
    commit = app.git("commit-tree", f"{BRANCH}^{{tree}}", "-p", mine, "-m", "Fix", **identity)
    app.git("update-ref", f"refs/heads/{BRANCH}", commit.strip())


@pytest.mark.parametrize("meddle", [add_a_commit, amend, slip_a_commit_underneath])
def test_a_branch_with_someone_elses_commit_is_left_alone(hub, app, bot, pull, meddle):
    meddle(app)
    for files in ({"other.py": OTHER_FAULT}, {"other.py": None, "model.py": CORRECT}):
        app.commit(files)
        assert "someone else's commit" in bot().stderr
    assert hub.writes() == []


@pytest.mark.parametrize("moment", ["before the push", "during the push"])
def test_a_commit_that_arrives_during_the_run_is_not_overwritten(hub, app, bot, pull, moment):
    app.commit({"other.py": OTHER_FAULT})
    step = PUSH if moment == "during the push" else r"info/refs\?service=git-receive-pack"
    hub.stage(step, lambda: add_a_commit(app))
    assert "left alone" in bot(status=2).stderr
    assert app.read(BRANCH, "notes.txt") == "mine"


def test_the_bot_takes_over_no_existing_branch(hub, app, bot):
    app.git("branch", "release")
    assert "someone else's commit" in bot("acme/app", "--branch", "release").stderr
    assert "does not push to main" in bot("acme/app", "--branch", "main", status=2).stderr
    assert hub.writes() == []


def test_after_a_merge_the_branch_is_free_again(app, bot, pull):
    add_a_commit(app)
    app.squash(pull)
    app.commit({"model.py": FAULTY})  # A merged fix was not declined, so it is offered again.
    bot()
    assert [pull.state for pull in app.pulls] == ["closed", "open"]
    assert app.changed_paths() == ["model.py"]


def test_declined_changes_stay_away_after_lines_shift_and_code_is_tidied(hub, app, bot, pull):
    app.close(pull)
    assert "1 fix declined before" in bot().stderr
    assert app.tip(BRANCH) == pull.final_head  # so it can be reopened
    app.delete_branch()
    tidied = layer("Renamed", "torch.zeros(\n            4,  # four\n        )")
    app.commit({"model.py": f"# A new first line.\n{HEADER}{tidied}"})
    bot()
    assert hub.writes() == []


def test_new_faults_are_offered_without_the_declined_ones(hub, app, bot, pull):
    app.close(pull)
    app.commit({"model.py": HEADER + layer("Earlier") + layer()})
    bot()
    assert app.read(BRANCH, "model.py") == HEADER + layer("Earlier", FIXED) + layer()
    app.close(app.pulls[1])
    hub.page_size = 1
    bot()
    assert len(app.pulls) == 2


def test_half_of_a_declined_fix_is_never_offered(hub, bot):
    app = hub.add({"loader.py": LOADER, "caller.py": CALLER})
    bot()
    assert app.changed_paths() == ["caller.py", "loader.py"]
    app.close(app.pulls[0])
    # The move is new to the bot, but it cannot go without the declined change to its inputs.
    app.commit({"loader.py": LOADER.replace('.to("cuda:0")', ".cuda()"), "model.py": FAULTY})
    bot()
    assert app.changed_paths() == ["model.py"]


def test_a_forks_pull_request_from_a_branch_of_the_same_name_is_not_the_bots(app, bot, pull):
    app.close(pull)
    pull.from_fork = True
    bot()
    assert [pull.state for pull in app.pulls] == ["closed", "open"]


def test_a_needless_pull_request_is_closed_with_a_comment_and_not_as_declined(hub, app, bot, pull):
    app.commit({"model.py": CORRECT})
    bot()
    assert (pull.state, len(pull.comments), app.tip(BRANCH)) == ("closed", 1, None)
    hub.writes()
    bot()
    assert hub.writes() == []
    app.commit({"model.py": FAULTY})
    bot()
    assert app.pulls[1].state == "open"


def test_a_file_that_broke_does_not_make_its_fix_needless(hub, app, bot, pull):
    app.commit({"model.py": f"{FAULTY}def broken(:\n"})
    assert "stays open" in bot().stderr
    assert hub.writes() == []


def test_a_retargeted_pull_request_is_followed(app, bot, pull):
    pull.base = "develop"
    base = app.commit({"other.py": OTHER_FAULT}, "develop")
    bot()
    assert app.log(BRANCH, "%P")[0] == base


def test_a_body_that_lost_its_marker_gets_it_back(bot, pull):
    body, pull.body = pull.body, ""
    bot()
    assert pull.body == body


def test_the_operators_git_variables_do_not_reach_the_commits(hub, app, bot, tmp_path):
    git(tmp_path, "init", "-q", "other")
    other = tmp_path / "other" / ".git"
    variables = {"GIT_COMMITTER_NAME": "Operator", "GIT_OBJECT_DIRECTORY": str(other / "objects")}
    bot(GIT_DIR=str(other), **variables)
    assert app.log(f"main..{BRANCH}", "%cn") == ["devicefix[bot]"]
    assert git(other, "count-objects").startswith("0 objects")

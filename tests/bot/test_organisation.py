"""Many repositories in one run."""

from .support.programs import FAULTY, OTHER_FAULT
from .support.server import reply


def add_many(hub, number):
    return [hub.add({"model.py": FAULTY}, f"acme/r{index}") for index in range(number)]


def test_pages_skips_and_goes_on_after_a_failure(hub, bot):
    hub.page_size = 2
    files = {"model.py": FAULTY}
    hub.add(files, "acme/archived", archived=True)
    hub.add(files | {"devicefix.toml": "["}, "acme/broken")
    hub.add({}, "acme/empty")
    hub.add(files, "acme/fork", fork=True)
    hub.add(files, "acme/good")
    result = bot("--org", "acme", status=2)
    assert [name for name, item in hub.repositories.items() if item.pulls] == ["acme/good"]
    assert "acme/broken: error: devicefix.toml" in result.stderr
    assert "1 opened, 0 updated, 0 closed, 0 unchanged, 3 skipped, 1 failed" in result.stderr


def test_the_cap_holds_back_new_pull_requests_but_no_update(hub, bot):
    first, second, third = add_many(hub, 3)
    bot(third.name)
    third.commit({"other.py": OTHER_FAULT})
    bot("--org", "acme", "--max-new", 1)
    assert (len(first.pulls), len(second.pulls)) == (1, 0)
    assert "other.py" in third.changed_paths()
    bot("--org", "acme", "--max-new", 1)
    assert len(second.pulls) == 1


def test_shards_cover_each_repository_once(hub, bot):
    add_many(hub, 7)
    served = []
    for shard in ("1/3", "2/3", "3/3"):
        lines = bot("--org", "acme", "--shard", shard, "--max-new", 0).stderr.splitlines()[:-1]
        assert len(lines) in (2, 3)
        served += [line.partition(":")[0] for line in lines]
    assert sorted(served) == sorted(hub.repositories)


def test_a_users_account_is_served_too(hub, app, bot):
    hub.users.add("acme")
    assert "1 opened" in bot("--org", "acme", "--dry-run", status=1).stderr
    assert hub.writes() == []


def test_a_revoked_token_ends_the_run(hub, bot):
    add_many(hub, 2)
    hub.stage("GET .*r0/pulls", reply(401))
    bot("--org", "acme", status=2)
    assert not any("r1" in line for line in hub.requests)


def test_a_users_private_repositories_are_included(hub, app, bot):
    hub.users.add("acme")
    secret = hub.add({"model.py": FAULTY}, "acme/secret", private=True)
    other = hub.add({"model.py": FAULTY}, "other/secret", private=True)
    bot("--org", "acme")
    assert [len(each.pulls) for each in (app, secret, other)] == [1, 1, 0]
    hub.stage("GET /user/repos", reply(403))  # as for a workflow's token
    assert "1 unchanged" in bot("--org", "acme").stderr

"""Worker processes, and files whose analysis fails."""

import gc
import multiprocessing
import os
import signal
import sys
import weakref

import pytest

from devicefix.engine.scan import collector, jobs, workers
from devicefix.engine.scan.records import KeptChecker
from devicefix.facts.analyser import Analyser
from devicefix.model.edits import Span
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

METHODS = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
needs_fork = pytest.mark.skipif("fork" not in METHODS, reason="only a fork inherits a patch")


@pytest.fixture
def crowd(tree, monkeypatch):
    """Enough work for workers."""
    monkeypatch.setattr(jobs, "BYTES_PER_JOB", 1)
    monkeypatch.setattr(workers, "start_method", lambda: METHODS[0])
    tree.add_users(12)
    return tree


def process_ids(tree, **settings):
    def check(file):
        yield Finding("pid", file.path, Span(1, 0, 1, 1), str(os.getpid()))

    result = tree.scan(rules=[Rule("pid", "Names the process.", check)], **settings)
    assert result.problems == []
    return {int(finding.message) for finding in result.findings}


def fail_on(monkeypatch, paths, failure):
    analyse = Analyser.analyse

    def failing(self, path, **options):
        return failure() if path in paths else analyse(self, path, **options)

    monkeypatch.setattr(Analyser, "analyse", failing)


@pytest.mark.parametrize("method", METHODS)
def test_workers_find_what_one_process_finds(crowd, monkeypatch, method):
    crowd.write({"broken.py": "def (:\n"})
    overlay = {"user_03.py": b"x = 1\n"}
    alone = crowd.scan(jobs=1, overlay=overlay)
    monkeypatch.setattr(workers, "start_method", lambda: method)
    monkeypatch.setattr(KeptChecker, "get", None)  # This process must not step in.
    assert crowd.scan(jobs=3, overlay=overlay)[:3] == alone[:3]
    assert (len(alone.findings), len(alone.problems)) == (12, 1)
    assert multiprocessing.active_children() == []


def test_little_work_starts_no_workers(tree):
    assert process_ids(tree, jobs=8) == {os.getpid()}


@needs_fork
def test_forked_workers_run_rules_that_cannot_be_pickled(crowd):
    assert process_ids(crowd, jobs=2).isdisjoint({os.getpid()})


def test_without_fork_such_rules_run_in_this_process(crowd, monkeypatch):
    monkeypatch.setattr(workers, "start_method", lambda: "spawn")
    assert process_ids(crowd, jobs=2) == {os.getpid()}


SPAWNING_SCRIPT = """\
from pathlib import Path
from devicefix.config.settings import Settings
from devicefix.engine import scan
from devicefix.engine.scan import jobs, workers
from devicefix.files.project import Project

jobs.BYTES_PER_JOB = 1
workers.start_method = lambda: "spawn"
print("started")
project = Project(Path.cwd())
print(len(scan.scan(project, Settings(jobs=2), project.paths).findings))
"""


@pytest.mark.parametrize("name", ["harmless.py", "pickle.py"])
def test_spawning_runs_neither_the_callers_script_nor_the_projects_code(tree, tmp_path, name):
    tree.write({name: "print('project code')\n"})
    script = tmp_path / "unguarded.py"
    script.write_text(SPAWNING_SCRIPT)
    assert tree.python(script).split() == ["started", "1"]


@needs_fork
@pytest.mark.parametrize(
    ("death", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "was killed by signal 9"),
        (lambda: os._exit(7), "exited with status 7"),
    ],
)
def test_a_dead_worker_costs_one_file_for_one_run(crowd, monkeypatch, death, cause):
    fatal = ["user_01.py", "user_02.py", "user_09.py"]
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_BATCHES_PER_JOB", 1)
        patch.setattr(KeptChecker, "get", None)
        fail_on(patch, fatal, death)
        result = crowd.scan(jobs=2)
    assert result.problems == [(path, f"the process that analysed it {cause}") for path in fatal]
    assert len(result.findings) == 10
    assert len(crowd.faulty(jobs=1)) == 13
    assert crowd.checked == 3


def test_an_interrupt_ends_the_workers(crowd):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as held_traceback:
        crowd.scan(jobs=2, progress=interrupt)
    assert multiprocessing.active_children() == [], held_traceback


def recurse():
    recurse()


@pytest.mark.parametrize("count", [1, pytest.param(2, marks=needs_fork)])
@pytest.mark.parametrize(
    ("failure", "cause"), [(recurse, "nested too deeply"), (lambda: {}["k"], "KeyError: 'k'")]
)
def test_an_exception_is_a_problem_of_that_file(crowd, monkeypatch, count, failure, cause):
    fail_on(monkeypatch, ["user_05.py"], failure)
    result = crowd.scan(jobs=count)
    [problem] = result.problems
    assert problem.path == "user_05.py"
    assert cause in problem.cause
    assert len(result.findings) == 12


def test_batches_are_runs_of_neighbours_of_like_size():
    sizes = {"b/2": 10, "a/1": 20, "c/1": 20, "b/1": 10, "d/empty": 0}
    assert jobs.neighbours(sizes, 3) == [["a/1"], ["b/1", "b/2"], ["c/1"], ["d/empty"]]


@pytest.mark.parametrize("enabled", [True, False])
def test_the_callers_collector_and_stack_are_restored(tree, enabled):
    def state():
        return gc.isenabled(), gc.get_freeze_count(), sys.getrecursionlimit()

    (gc.enable if enabled else gc.disable)()
    try:
        before = state()
        tree.scan()
        assert state() == before
    finally:
        gc.enable()


def test_cycles_are_collected_only_when_memory_grows(monkeypatch):
    class Cycle:
        def __init__(self):
            self.me = self

    def grow(count):
        ballast.extend([] for _ in range(count))
        pacer.collect_if_due()

    monkeypatch.setattr(collector, "_OBJECTS_BETWEEN_LOOKS", 1000)
    monkeypatch.setattr(collector, "_BLOCKS_BEFORE_THE_FIRST", 0)
    monkeypatch.setattr(collector, "_BLOCKS_BETWEEN_COLLECTIONS", 20_000)
    with collector.collector_paused():
        pacer, ballast, garbage = collector.Pacer(), [], weakref.ref(Cycle())
        grow(2000)
        assert garbage() is not None
        grow(30_000)
        assert garbage() is None

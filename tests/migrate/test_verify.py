"""`migrate --verify`. The verdicts are tested on recorded runs, and one run is real."""

import sys
from importlib.util import find_spec

import pytest

from devicefix.model.findings import UsageError
from devicefix.sim.ports import proof
from devicefix.sim.ports.probe import Observation
from devicefix.sim.runner import Outcome
from devicefix.sim.verify.trials import Bench, Trial

FIRST = Observation(0, {"train.py:9": ["a", "b"]}, ["cuda:0"], 1, ["w1", "w2"], True)
SECOND = FIRST._replace(rank=1, inputs={"train.py:9": ["c", "d"]}, devices=["cuda:1"])
needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs torch")


@pytest.fixture
def verdict(monkeypatch):
    def judge(seen, trains=True, before=FIRST, printed="same", failure="", command=("train.py",)):
        def observed(bench, machine, patched):
            is_last = machine.gpus == 2
            outcome = Outcome(1 if is_last and failure else 0)
            trial = Trial(patched, machine, outcome, printed if is_last else "same", failure)
            judge.commands.append(bench.command)
            return trial, seen if is_last else [before]

        judge.commands = []
        monkeypatch.setattr(proof, "_observed", observed)
        monkeypatch.setattr(Bench, "run", lambda b, m, patched: observed(b, m, patched)[0])
        return proof.prove(Bench(None, [], command, 1, print), trains)

    return judge


NOISE = {"train.py:12": ["x", "y"]}
DISPROVED = {
    "same data": [FIRST, SECOND._replace(inputs=FIRST.inputs)],
    "same data to the model at train.py:9": [
        FIRST._replace(inputs=FIRST.inputs | NOISE),
        SECOND._replace(inputs=FIRST.inputs | {"train.py:12": ["u", "v"]}),
    ],
    "1 of 2 weights differ": [FIRST, SECOND._replace(weights=["w1", "w3"])],
    "rank 1 uses cuda:0": [FIRST, SECOND._replace(devices=["cuda:0"])],
    "did not train in two": [FIRST],
}


@pytest.mark.parametrize(("reason", "ranks"), DISPROVED.items(), ids=list(DISPROVED))
def test_a_training_port_is_disproved(verdict, reason, ranks):
    holds, why = verdict(ranks)
    assert not holds
    assert reason in why


def test_batches_that_are_all_alike_need_only_be_shared_out(verdict):
    half = {"train.py:9": ["a"]}
    ranks = [FIRST._replace(inputs=half), SECOND._replace(inputs=half)]
    assert verdict(ranks, before=FIRST._replace(inputs={"train.py:9": ["a", "a"]})).holds


def test_a_split_needs_the_same_output_and_two_gpus(verdict):
    split = [FIRST._replace(widest_model=2)]
    assert verdict(split, trains=False).holds
    assert "is split" in verdict([FIRST], trains=False).reason
    assert not verdict([FIRST], trains=False).holds
    assert "'other'" in verdict(split, trains=False, printed="other").reason
    assert "fails on two GPUs: boom" in verdict(split, trains=False, failure="boom").reason


def test_a_command_that_trains_nothing_proves_nothing(verdict):
    with pytest.raises(UsageError, match="changes no model's weights"):
        verdict([FIRST, SECOND], before=FIRST._replace(has_learnt=False))


def test_a_launcher_in_the_command_is_left_off(verdict):
    assert verdict(
        [FIRST, SECOND], command=["torchrun", "--nproc-per-node", "8", "t.py", "-x"]
    ).holds
    assert verdict.commands[0] == [sys.executable, "t.py", "-x"]


@needs_torch
def test_a_port_that_does_not_hold_is_not_written(sample, devicefix, contents, monkeypatch):
    sample("research/gan")
    monkeypatch.setattr(proof, "prove", lambda bench, trains: proof.Proof(False, "it hangs"))
    before = contents()
    result = devicefix("migrate", "--to", "ddp", "--verify", "--", "python", "train.py")
    assert (result.exit_code, contents()) == (1, before)
    assert "it hangs" in result.stderr


@needs_torch
def test_a_port_that_holds_is_written(sample, root, devicefix):
    sample("research/token_stream")
    result = devicefix("migrate", "--to", "ddp", "--verify", "--", sys.executable, "train.py")
    assert result.exit_code == 0, result.output
    assert "two ranks see different data, end with equal weights" in result.stderr
    assert "init_distributed()" in (root / "train.py").read_text()
    assert not (root / "best.pt").exists()


def test_verify_needs_a_command(root, devicefix):
    result = devicefix("migrate", "--to", "ddp", "--verify")
    assert result.exit_code == 2
    assert "after `--`" in result.stderr

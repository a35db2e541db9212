"""Ported training scripts, run on one and two simulated GPUs, and as two processes on the CPU."""

import shutil
from pathlib import Path

import pytest

PROJECTS = sorted(path.name for path in (Path(__file__).parent / "projects/training").iterdir())
WHOLE_BATCH, HALF_BATCH = {"BATCH_SIZE": "8"}, {"BATCH_SIZE": "4"}
TARGETS = pytest.mark.parametrize("target", ["accelerate", "ddp"])


@TARGETS
@pytest.mark.parametrize("name", PROJECTS)
def test_training_ends_as_it_did_on_one_gpu(name, target, sample, root, devicefix, launch):
    sample(f"training/{name}")
    before = launch.simulated(root, "train.py", gpus=1, variables=WHOLE_BATCH)
    shutil.move("weights.pt", "before.pt")

    assert devicefix("migrate", "--to", target).exit_code == 0

    one_gpu = launch.simulated(root, "train.py", gpus=1, variables=WHOLE_BATCH)
    shutil.move("weights.pt", "one_gpu.pt")
    two_processes, _ = launch.on_gpus(root, "train.py", variables=HALF_BATCH)
    assert [run.stdout for run in (one_gpu, *two_processes)] == [before.stdout] * 3
    launch.assert_same_weights(root, "before.pt", "one_gpu.pt", "weights.pt")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_ported_script_is_left_alone(name, sample, devicefix, contents):
    sample(f"training/{name}")
    original = contents()
    devicefix("migrate", "--to", "accelerate")
    ported = contents()

    again = devicefix("migrate", "--to", "accelerate")

    assert original != ported == contents()
    assert again.exit_code == 0, again.output
    assert devicefix("check").exit_code == 0


def test_an_unported_script_still_reads_the_checkpoint(sample, root, devicefix, launch):
    sample("training/several_files")
    report = (root / "report.py").read_text()
    devicefix("migrate", "--to", "accelerate")

    (trained, _), _ = launch.on_gpus(root, "train.py", variables=HALF_BATCH)
    reported = launch.simulated(root, "report.py", gpus=1, variables=HALF_BATCH)

    assert (root / "report.py").read_text() == report
    assert trained.stdout.endswith(f"epoch 1: {reported.stdout}")


def test_processes_draw_the_same_data_without_a_seed(sample, root, devicefix, launch):
    sample("training/flat")
    script = (root / "train.py").read_text().replace("torch.manual_seed(0)\n", "")
    (root / "train.py").write_text(script + "print(features.sum().item())\n")
    devicefix("migrate", "--to", "accelerate")

    first, second = launch.on_cpus(root, "train.py", processes=2, variables=HALF_BATCH)

    assert first.stdout == second.stdout

"""Inference projects after `--to device-map`, run on simulated GPUs."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "projects"
PROJECTS = sorted(path.name for path in (SAMPLES / "inference").iterdir())
SMALL_GPU = 100_000  # bytes; less than half of any of the models


@pytest.fixture(scope="session")
def checkpoints(launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    launch.plain(folder, SAMPLES / "make_checkpoints.py")
    return folder


def placement(run):
    """The GPUs that the model's parts ran on, and whether any part was offloaded."""
    (line,) = [line for line in run.stderr.splitlines() if line.startswith("placement:")]
    devices, offloaded = json.loads(line.removeprefix("placement:"))
    return len(devices), offloaded


@pytest.mark.parametrize("name", PROJECTS)
def test_a_split_model_gives_the_same_result(name, sample, root, devicefix, launch, checkpoints):
    sample(f"inference/{name}")
    (root / "models").symlink_to(checkpoints)
    expected = launch.simulated(root, "main.py", gpus=1).stdout

    result = devicefix("migrate", "--to", "device-map")

    assert result.exit_code == 0, result.output
    one, two, four = (launch.simulated(root, "main.py", gpus=gpus) for gpus in (1, 2, 4))
    offloading = launch.simulated(root, "main.py", gpus=1, memory=SMALL_GPU)
    assert [run.stdout for run in (one, two, four, offloading)] == [expected] * 4
    assert placement(two) == (2, False)
    assert placement(four)[0] > 2
    assert placement(offloading) == (1, True)


@pytest.mark.parametrize("name", ["command_line", "pipeline", "plain_module"])
def test_the_limits_send_weights_to_disk(name, sample, root, devicefix, launch, checkpoints):
    sample(f"inference/{name}")
    (root / "models").symlink_to(checkpoints)
    expected = launch.simulated(root, "main.py", gpus=1).stdout

    limits = ["--max-memory", "100KB,cpu=1KB", "--offload-folder", "spill"]
    devicefix("migrate", "--to", "device-map", *limits)

    run = launch.simulated(root, "main.py", gpus=2)
    assert run.stdout == expected
    assert placement(run) == (2, True)


@pytest.mark.parametrize("name", PROJECTS)
def test_a_ported_project_is_left_alone(name, sample, devicefix, contents):
    sample(f"inference/{name}")
    original = contents()
    devicefix("migrate", "--to", "device-map")
    ported = contents()

    again = devicefix("migrate", "--to", "device-map")

    assert original != ported == contents()
    assert again.exit_code == 0, again.output
    assert devicefix("check").exit_code == 0


def test_the_option_for_the_cpu_keeps_its_meaning(sample, root, devicefix, launch, checkpoints):
    sample("inference/options")
    (root / "models").symlink_to(checkpoints)
    devicefix("migrate", "--to", "device-map")

    run = launch.simulated(root, "main.py", "--cpu", gpus=2)

    assert run.stdout.endswith(" cpu\n")
    assert "placement:" not in run.stderr

"""Scripts as researchers write them, run as two ranks on simulated GPUs after either port."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "projects/research"
PROJECTS = sorted(path.name for path in SAMPLES.iterdir())
TARGETS = pytest.mark.parametrize("target", ["accelerate", "ddp"])
WHOLE_BATCH, HALF_BATCH = {"BATCH_SIZE": "8"}, {"BATCH_SIZE": "4"}


def assert_trained_together(first, second, devices=(["cuda:0"], ["cuda:1"])):
    assert first.has_learnt
    assert first.weights == second.weights
    assert (first.devices, second.devices) == devices
    assert first.inputs
    assert all(calls != second.inputs[line] for line, calls in first.inputs.items())


@TARGETS
@pytest.mark.parametrize("name", PROJECTS)
def test_two_ranks_train_one_model(name, target, sample, root, devicefix, launch, contents):
    sample(f"research/{name}")
    result = devicefix("migrate", "--to", target)
    assert result.exit_code == 0, result.output
    ported = contents()

    _, seen = launch.on_gpus(root, "train.py", variables=HALF_BATCH)

    assert_trained_together(*seen)
    assert b"".join(ported.values()).count(b"Accelerator(") == (target == "accelerate")
    assert "Nothing is left" in devicefix("migrate", "--to", target).stderr
    assert devicefix("apply").exit_code == 0
    assert contents() == ported


@pytest.mark.parametrize(("name", "target"), [("offsets", "accelerate"), ("registry", "ddp")])
def test_half_the_batch_in_each_rank_trains_as_before(
    name, target, sample, root, devicefix, launch
):
    sample(f"research/{name}")
    before = launch.simulated(root, "train.py", gpus=1, variables=WHOLE_BATCH)
    shutil.move("weights.pt", "before.pt")
    devicefix("migrate", "--to", target)

    outputs, _ = launch.on_gpus(root, "train.py", variables=HALF_BATCH)

    assert [output.stdout for output in outputs] == [before.stdout] * 2
    launch.assert_same_weights(root, "before.pt", "weights.pt")


@TARGETS
def test_the_option_for_the_cpu_keeps_its_meaning(target, sample, root, devicefix, launch):
    sample("research/registry")
    devicefix("migrate", "--to", target)
    command = "train.py", "--device", "cpu"

    alone = launch.simulated(root, *command, gpus=1, variables=HALF_BATCH)
    _, seen = launch.on_gpus(root, *command, variables=HALF_BATCH)

    assert alone.stdout == "3 cpu\n"
    assert_trained_together(*seen, devices=(["cpu"], ["cpu"]))


def test_a_sharded_loader_covers_each_epoch_in_a_new_order(write, root, devicefix, launch):
    script = """
        import torch

        loader = torch.utils.data.DataLoader(torch.arange(12.0), batch_size=2, shuffle=True)
        model = torch.nn.Linear(2, 1).cuda()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        for epoch in range(2):
            for batch in loader:
                print(*batch.int().tolist(), end=" ")
                model(batch.cuda()).backward()
                optimizer.step()
            print()
    """
    write({"train.py": script})
    devicefix("migrate", "--to", "ddp")

    outputs, _ = launch.on_gpus(root, "train.py")

    epochs = [
        (a + b).split() for a, b in zip(*(o.stdout.splitlines() for o in outputs), strict=True)
    ]
    assert [sorted(map(int, epoch)) for epoch in epochs] == [list(range(12))] * 2
    assert epochs[0] != epochs[1]


def test_an_endless_sampler_is_not_listed(write, root, devicefix, launch):
    script = """
        import torch

        points = torch.arange(24.0).reshape(12, 2)
        sampler = torch.utils.data.RandomSampler(points, replacement=True, num_samples=10**12)
        batches = iter(torch.utils.data.DataLoader(points, batch_size=2, sampler=sampler))
        model = torch.nn.Linear(2, 1).cuda()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        for step in range(3):
            model(next(batches).cuda()).sum().backward()
            optimizer.step()
    """
    write({"train.py": script})
    devicefix("migrate", "--to", "ddp")

    assert "iter(shard_loader(" in (root / "train.py").read_text().replace("\n    ", "")
    assert_trained_together(*launch.on_gpus(root, "train.py")[1])


CELLS = [
    "import torch\nfrom torch import nn",
    "def report():\n    print(model.weight.device.type, NOTE)",
    "data = torch.arange(24.0).reshape(8, 3) / 24",
    'device = "cuda" if torch.cuda.is_available() else "cpu"\nNOTE = """a\nb"""',
    "model = nn.Linear(3, 1).to(device)\noptimizer = torch.optim.SGD(model.parameters(), lr=0.1)",
    "%%time\nfor x in data.split(2):\n    model(x.to(device)).sum().backward()\n"
    "    optimizer.step()",
    "report()",
]


def write_notebook(path):
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in CELLS]
    cells.insert(4, {"cell_type": "markdown", "metadata": {}, "source": "# The model"})
    path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1))


def test_a_notebook_launches_its_own_processes(root, devicefix, launch):
    write_notebook(root / "train.ipynb")
    result = devicefix("migrate", "--to", "accelerate")
    assert result.exit_code == 0, result.output
    cells = json.loads((root / "train.ipynb").read_text())["cells"]
    code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    assert "Nothing is left" in devicefix("migrate", "--to", "accelerate").stderr
    port = f"use_port='{launch.free_port()}', num_processes="
    (root / "cells.py").write_text(code.replace("num_processes=", port))

    (output,), seen = launch.on_gpus(root, "cells.py", ranks=0)

    assert_trained_together(*seen)
    assert output.stdout.count("cuda a\nb") == 2
    assert len(cells) == len(CELLS) + 1


def test_torchrun_is_refused_a_notebook(root, devicefix):
    write_notebook(root / "train.ipynb")
    result = devicefix("migrate", "--to", "ddp")
    assert result.exit_code == 1
    assert "use `--to accelerate`" in " ".join(result.stdout.split())

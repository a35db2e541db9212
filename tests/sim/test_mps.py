"""One simulated Apple GPU."""

import io
import os

import pytest

on_a_mac = pytest.mark.simulated(accelerator="mps", gpus=1)


@on_a_mac
def test_there_is_one_mps_device_and_no_cuda():
    import torch

    assert torch.backends.mps.is_available() and not torch.cuda.is_available()
    assert torch.accelerator.current_accelerator().type == "mps" and torch.version.cuda is None
    x = torch.ones(2).to("mps")
    assert (str(x.device), x.is_mps, x.is_cuda) == ("mps:0", True, False)
    assert x.type() == "torch.mps.FloatTensor" and repr(x) == "tensor([1., 1.], device='mps:0')"
    for call in (x.cuda, torch.cuda.current_device, lambda: torch.ones(1, device="cuda")):
        with pytest.raises(AssertionError, match="not compiled with CUDA"):
            call()
    with pytest.raises(RuntimeError, match="mps:0 and cpu"):
        x + torch.ones(2)
    file = io.BytesIO()
    torch.save(x, file)
    assert torch.load(io.BytesIO(file.getvalue())).is_mps


@on_a_mac
def test_float64_is_refused():
    import numpy
    import torch

    x = torch.ones(2, device="mps")
    for call in (
        x.double,
        lambda: x.sum(dtype=torch.float64),
        lambda: torch.from_numpy(numpy.ones(2)).to("mps"),
        lambda: torch.tensor(numpy.ones(2), device="mps"),
    ):
        with pytest.raises(TypeError, match="doesn't support float64"):
            call()
    assert torch.from_numpy(numpy.ones(2)).to("mps", torch.float32).cpu().double().sum() == 2


@on_a_mac
def test_a_missing_kernel_needs_the_fallback():
    import torch

    x = torch.eye(2, device="mps")
    with pytest.raises(NotImplementedError, match="PYTORCH_ENABLE_MPS_FALLBACK"):
        torch.linalg.eig(x)
    os.environ["PYTORCH_ENABLE_MPS_FALLBACK"] = "1"
    with pytest.warns(UserWarning, match="will run on the CPU"):
        assert torch.linalg.eig(x).eigenvalues.is_mps


@on_a_mac
def test_training():
    import torch

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Dropout()).to("mps")
    optimizer, before = torch.optim.AdamW(model.parameters()), model[0].bias.tolist()
    noise = torch.rand(8, 2, device="mps", generator=torch.Generator("mps"))
    with torch.autocast("mps"):
        model(noise).float().sum().backward()
    optimizer.step()
    torch.mps.synchronize()
    assert model[0].bias.grad.is_mps and model[0].bias.tolist() != before


def test_the_command_line(project, forking, devicefix):
    project({"main.py": "import torch\ntorch.ones(2, device='mps') + torch.ones(2)"})
    result = devicefix("run", "--accelerator", "mps", "main.py")
    assert result.exit_code == 1 and "cpu float32[2], made at main.py:2" in result.stderr
    result = devicefix("run", "--accelerator", "mps", "--gpus", "2", "main.py")
    assert result.exit_code == 2 and "one device" in result.stderr

"""Torch's own features under simulation. Each test runs in a process with two simulated GPUs."""

import io
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.reduction import ForkingPickler

import pytest

pytestmark = pytest.mark.simulated
MIXED = "Expected all tensors to be on the same device"


@pytest.mark.parametrize("inference", [False, True])
def test_every_row_of_the_table(inference):
    import torch

    from devicefix.sim.mixes import LAWS
    from devicefix.sim.replay import observe

    expected = {code: want for law in LAWS for want, codes in law.rows.items() for code in codes}
    with torch.inference_mode(inference):
        seen = {code: observe(code) for code in expected}
    assert seen == expected, [(code, seen[code]) for code in seen if seen[code] != expected[code]]


def test_a_tensor_tells_its_device():
    import torch

    ids = torch.tensor([0, 1], device="cuda:1")
    assert repr(ids) == f"{ids}" == "tensor([0, 1], device='cuda:1')"
    assert (ids.is_cuda, ids.is_cpu, ids.get_device()) == (True, False, 1)
    assert ids.type() == "torch.cuda.LongTensor"
    assert isinstance(ids, torch.cuda.LongTensor) and not isinstance(ids, torch.LongTensor)
    assert isinstance(ids.cpu(), torch.LongTensor)
    assert ids.to("meta").device.type == torch.empty_like(ids, device="meta").device.type == "meta"


def test_current_and_default_device():
    import torch

    with torch.cuda.device(1):
        assert torch.ones(1).cuda().device.index == 1
    with torch.device("cuda:1"):
        assert torch.nn.Linear(1, 1).weight.device.index == torch.rand(1).device.index == 1
    torch.set_default_device("cuda")
    assert torch.arange(2).device.index == 0
    assert torch.arange(2, device="cpu").is_cpu
    torch.set_default_device(None)
    torch.set_default_tensor_type("torch.cuda.DoubleTensor")
    assert torch.zeros(1).type() == torch.Tensor([1]).type() == "torch.cuda.DoubleTensor"
    assert torch.LongTensor([1]).is_cpu
    torch.set_default_tensor_type(torch.FloatTensor)
    assert torch.zeros(1).type() == "torch.FloatTensor"


def test_a_program_can_hide_gpus_until_it_uses_one():
    import torch

    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    assert torch.cuda.device_count() == 1
    torch.ones(1).cuda()
    os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.ones(1).cuda(1)


def test_a_gpu_has_its_own_random_stream():
    import torch

    torch.manual_seed(1)
    host = torch.rand(4)
    torch.manual_seed(1)
    first = torch.rand(4, device="cuda").cpu()
    torch.nn.functional.dropout(torch.ones(4).cuda())
    assert torch.equal(torch.rand(4), host) and not torch.equal(first, host)
    torch.manual_seed(1)
    with torch.device("cuda"):
        assert torch.equal(torch.rand(4).cpu(), first)


def test_threads_are_simulated():
    import torch

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: torch.ones(1, device=1) + 1).result().device.index == 1


def test_save_and_load_keep_the_device():
    import torch

    file, tensor = io.BytesIO(), torch.ones(2, device=1)
    torch.save(tensor, file)
    for location, expected in ((None, "cuda:1"), ("cpu", "cpu"), ("cuda:0", "cuda:0")):
        file.seek(0)
        assert str(torch.load(file, map_location=location).device) == expected
    assert pickle.loads(pickle.dumps(tensor)).device == tensor.device
    assert pickle.loads(ForkingPickler.dumps(tensor)).device == tensor.device


@pytest.mark.parametrize("way", ["plain", "fused", "hook", "checkpoint", "reentrant"])
def test_training_across_gpus_matches_the_cpu(way):
    import torch
    from torch.utils.checkpoint import checkpoint

    def train(first, second):
        torch.manual_seed(0)
        front, back = torch.nn.Linear(2, 2).to(first), torch.nn.Linear(2, 1).to(second)
        parameters = [*front.parameters(), *back.parameters()]
        optimizer = torch.optim.AdamW(parameters, lr=0.1, fused=way == "fused" or None)
        for _ in range(3):
            optimizer.zero_grad()
            hidden = front(torch.ones(3, 2, device=first))
            if way == "hook":
                hidden.register_hook(lambda grad: grad * torch.ones(2, device=first))
            if way in ("checkpoint", "reentrant"):
                out = checkpoint(
                    lambda x: back(x.to(second)), hidden, use_reentrant=way == "reentrant"
                )
            else:
                out = back(hidden.to(second))
            out.square().mean().backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
        assert all(each.grad.device == each.device for each in parameters)
        return out.flatten().tolist()

    assert train("cuda:0", "cuda:1") == pytest.approx(train("cpu", "cpu"))


def test_a_custom_backward_is_checked():
    import torch

    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, device):
            ctx.device = device
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            return grad * torch.ones(2, device=ctx.device), None

    x = torch.ones(2, device=1, requires_grad=True)
    Scale.apply(x, x.device).cuda(0).sum().backward()
    assert x.grad.device == x.device
    with pytest.raises(RuntimeError, match=MIXED):
        Scale.apply(x, "cpu").sum().backward()


def test_autograd_grad_places_its_results():
    import torch

    x = torch.ones(2, device=1, requires_grad=True)
    (slope,) = torch.autograd.grad((x.cuda(0) ** 2).sum(), x)
    (curved,) = torch.autograd.grad((x**3).sum(), [x], create_graph=True)
    (curved * x).sum().backward()
    assert slope.device == curved.device == x.grad.device == x.device


def test_optimizer_state_left_on_the_cpu_is_refused():
    import torch

    model = torch.nn.Linear(2, 2)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2)).sum().backward()
    optimizer.step()
    model.cuda()
    with pytest.raises(RuntimeError, match=MIXED):
        optimizer.step()


def test_mixed_precision_training():
    import torch

    model, scaler = torch.nn.Linear(2, 2).cuda(1), torch.amp.GradScaler("cuda", init_scale=4.0)
    optimizer, before = torch.optim.SGD(model.parameters(), lr=0.1), model.bias.tolist()
    with torch.autocast("cuda"):
        out = model(torch.ones(1, 2, device=1))
    assert out.dtype == torch.float16 and scaler.is_enabled()
    scaler.scale(out.float().sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    assert model.bias.tolist() == pytest.approx([value - 0.1 for value in before], abs=1e-5)


def test_data_parallel_replicates_buffers_but_not_attributes():
    import torch

    class Shift(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x) + self.shift

    good, bad = Shift(2, 2), Shift(2, 2)
    good.register_buffer("shift", torch.ones(2))
    bad.shift = torch.ones(2, device="cuda")
    out = torch.nn.DataParallel(good.cuda())(torch.ones(4, 2))
    out.sum().backward()
    assert str(out.device) == "cuda:0" and good.bias.grad.tolist() == [4, 4]
    with pytest.raises(RuntimeError, match=MIXED):
        torch.nn.DataParallel(bad.cuda())(torch.ones(4, 2))


def test_loader_workers_pin_memory_but_cannot_use_a_gpu():
    import torch
    from torch.utils.data import DataLoader

    rows = torch.ones(4, 2)
    rows.cuda()
    batches = DataLoader(rows, 2, num_workers=1, pin_memory=True)
    assert [str(batch.device) for batch in batches] == ["cpu", "cpu"]
    with pytest.raises(RuntimeError, match="Cannot re-initialize CUDA"):
        list(DataLoader(rows, num_workers=1, collate_fn=lambda batch: batch[0].cuda()))


def test_compiled_code_keeps_its_devices():
    import torch

    def shifted(x):
        return x + torch.ones(2, device=x.device)

    x, layer = torch.ones(2, device=1), torch.nn.Linear(2, 2).cuda(1)
    for function in (torch.compile(shifted), torch.jit.script(shifted), torch.jit.script(layer)):
        assert function(x).device == x.device
    traced = torch.jit.trace(layer, x)
    assert traced(x).device == x.device
    with pytest.raises(RuntimeError, match=MIXED):
        traced(x.cpu())


def test_what_is_unsupported_says_so():
    import torch

    for call in (
        torch.cuda.CUDAGraph,
        torch.cuda.utilization,
        lambda: torch._C._cuda_getCurrentRawStream(0),
    ):
        with pytest.raises((RuntimeError, AttributeError), match="not supported on devicefix"):
            call()

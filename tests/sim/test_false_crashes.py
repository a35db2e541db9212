"""Programs that work on real GPUs, and so must work on simulated ones."""

import pytest

simulated = pytest.mark.simulated
MIXED = "Expected all tensors to be on the same device"


@simulated
def test_a_tensor_like_object_keeps_its_device():
    import torch

    class Boxed:
        def __init__(self, data):
            self.data = data

        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return cls(func(*(a.data if isinstance(a, cls) else a for a in args), **kwargs or {}))

    gpu = torch.ones(3, device=1)
    assert (gpu + Boxed(gpu)).data.device == gpu.device
    assert torch.nn.functional.softmax(Boxed(gpu), 0).data.device == gpu.device
    with pytest.raises(RuntimeError, match=MIXED):
        torch.add(gpu, Boxed(gpu.cpu()))


@simulated
def test_a_subclass_runs_its_own_code_under_the_simulation():
    import torch

    seen = []

    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            if func is torch.sin:
                seen.append(torch.zeros(1, device="cuda:1"))
            return super().__torch_function__(func, types, args, kwargs)

    class Silent(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunction():
                return func(*args, **kwargs or {})

    result = torch.sin(torch.ones(2).as_subclass(Logged).cuda(1))
    assert type(result) is Logged and result.device == seen[0].device
    assert torch.sin(torch.ones(2).cuda(1).as_subclass(Silent)).device.index == 1


@simulated
def test_a_wrapper_subclass_and_its_parts_share_a_device():
    import torch
    from torch.utils._pytree import tree_map_only

    class Wrapper(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl

        def __new__(cls, inner):
            wrapper = torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=inner.device)
            wrapper.inner = inner
            return wrapper

        def __tensor_flatten__(self):
            return ["inner"], None

        @classmethod
        def __torch_dispatch__(cls, func, types, args, kwargs=None):
            return cls(func(*tree_map_only(cls, lambda each: each.inner, args), **kwargs or {}))

    gpu = torch.ones(2, device=1)
    total = Wrapper(gpu) + gpu
    assert total.device == total.inner.device == gpu.device
    assert total.to(0).inner.device.index == 0


def network():
    import torch

    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = torch.nn.Linear(3, 3)

        def forward(self, x):
            y = self.linear(x) * torch.ones(3, device=x.device)
            return torch.nn.functional.l1_loss(y, x.to(y.device), reduction="none")

    return Network().cuda(1), torch.ones(2, 3, device=1)


@simulated
@pytest.mark.parametrize("way", ["fx", "export", "script", "trace", "make_fx"])
def test_a_captured_model_gives_the_same_result(way):
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    model, x = network()
    captured = {
        "fx": lambda: torch.fx.symbolic_trace(model),
        "export": lambda: torch.export.export(model, (x,), strict=True).module(),
        "script": lambda: torch.jit.script(model),
        "trace": lambda: torch.jit.trace(model, x),
        "make_fx": lambda: make_fx(model)(x),
    }[way]()
    assert torch.equal(captured(x), model(x))
    with pytest.raises(RuntimeError, match=MIXED):
        captured(x.cpu())


@simulated
def test_a_scripted_function_is_compiled_and_still_checked():
    import torch

    @torch.jit.script
    def shifted(x):
        return x + torch.ones(2)

    assert "torch.add" in shifted.code
    with pytest.raises(RuntimeError, match=MIXED):
        shifted(torch.ones(2).cuda())
    layer = torch.jit.script(torch.nn.TransformerEncoderLayer(2, 1, 4).cuda())
    assert layer(torch.ones(3, 1, 2).cuda()).is_cuda


@simulated
def test_any_attention_back_end_can_be_chosen():
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    x = torch.rand(1, 2, 3, 8, device=0)
    for backend in (SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION):
        with sdpa_kernel(backend):
            assert not torch.backends.cuda.math_sdp_enabled()
            assert torch.nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.1).is_cuda
    assert torch.backends.cuda.math_sdp_enabled()


@simulated("transformers", "accelerate")
def test_the_build_looks_like_a_cuda_build():
    import torch
    import transformers

    assert int(torch.version.cuda.split(".")[0]) >= 11 and torch.backends.cudnn.version() > 9000
    assert transformers.TrainingArguments("out", tf32=True, bf16=True).device.type == "cuda"


@simulated(gpus=0)
def test_without_gpus_it_is_a_cpu_build():
    import torch

    assert torch.version.cuda is None and not torch.backends.cuda.is_built()


def test_a_library_of_cuda_kernels_can_be_imported(project, simulate):
    root = project(
        {
            "bitsandbytes.py": "import torch\nuses_cuda = torch.cuda.is_available()",
            "other.py": """
                import torch
                stream_of = torch._C._cuda_getCurrentRawStream
                assert not hasattr(torch._C, "_cuda_getCurrentRawStream")
            """,
            "main.py": """
                import bitsandbytes, other, torch
                print(bitsandbytes.uses_cuda, torch.cuda.is_available())
            """,
        }
    )
    assert simulate(root, "main.py")[1] == "False True\n"


@pytest.mark.parametrize(
    "line",
    [
        "torch.nn.Linear(2, 2).cuda().hf_device_map",
        "{}['device']",
        "torch.ones(2).cuda().sum(device=0)",
        "torch.device('gpu')",
        "raise ValueError('set device_batch_size')",
    ],
)
def test_another_error_is_no_mismatch(project, simulate, line):
    outcome, _, _ = simulate(project({"main.py": f"import torch\n{line}"}), "main.py")
    assert outcome.crashes and not outcome.mismatches


@simulated
def test_the_gradient_of_an_unused_output_is_on_its_device():
    import torch

    class Twice(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2, x * 3

        @staticmethod
        def backward(ctx, used, unused):
            return used * 2 + unused * 3

    x = torch.ones(2, device=1, requires_grad=True)
    Twice.apply(x)[0].sum().backward()
    assert x.grad.tolist() == [2, 2]


@simulated
def test_legacy_sparse_tensors():
    import torch

    indices, values = torch.tensor([[0, 1]], device=1), torch.ones(2, device=1)
    for kind in (torch.sparse.FloatTensor, torch.cuda.sparse.FloatTensor):
        assert (kind(indices, values, (3,)).to_dense() + values[0]).tolist() == [2, 2, 1]


ON_THE_SECOND_GPU = (
    "torch.nested.nested_tensor([x, x[:1]]).to_padded_tensor(0)",
    "torch.nested.nested_tensor([x.cpu()], device=1).to_padded_tensor(0)",
    "torch.nested.nested_tensor([x, x[:1]], layout=torch.jagged).sin().values()",
    "torch.from_dlpack(x)",
    "torch.from_dlpack(torch.utils.dlpack.to_dlpack(x + 1))",
    "torch.save(x.cpu(), 'x'); torch.load('x', map_location=lambda storage, _: storage.cuda(1))",
    "torch.jit.script(torch.nn.Linear(2, 2)).save('m'); torch.jit.load('m', 'cuda:1').bias",
    "torch.Event(device=1).record(); torch.Stream(1)",
    "torch.histc(x.int(), 4)",
    "x.cpu().pin_memory().is_pinned() and torch.ones(1, pin_memory=True).is_pinned() and x",
)


@simulated
def test_less_common_ways_onto_a_gpu():
    import torch

    for code in ON_THE_SECOND_GPU:
        scope = {"torch": torch, "x": torch.ones(2, 2, device=1)}
        first, _, last = code.rpartition("; ")
        exec(first, scope)
        assert str(eval(last, scope).device) == "cuda:1", code


@simulated
def test_contexts_round_a_training_step():
    import torch

    layer = torch.nn.Linear(2, 2).cuda()
    with (
        torch.autograd.profiler.profile(use_device="cuda") as profile,
        torch.autograd.graph.save_on_cpu(pin_memory=True),
        torch.autocast("cuda", torch.bfloat16),
    ):
        assert torch.get_autocast_dtype("cuda") == torch.bfloat16
        layer(torch.ones(1, 2).cuda()).sum().backward()
    assert layer.bias.grad.tolist() == [1, 1] and "addmm" in str(profile.key_averages())


def test_a_kernel_that_only_gpus_have_gets_a_note(project, simulate):
    root = project({"main.py": "import torch\ntorch.fft.rfft(torch.ones(4).half().cuda())"})
    outcome, _, _ = simulate(root, "main.py")
    assert not outcome.mismatches and "kernel that simulated GPUs lack" in outcome.notes[0]


@simulated
def test_a_traced_function_can_use_a_size():
    import torch

    def padded(x):
        return x.new_zeros(x.size(0) + 1) + torch.arange(x.size(0), device=x.device).sum()

    x = torch.ones(2, device=1)
    assert torch.jit.trace(padded, x)(x).tolist() == [1, 1, 1]

"""The table of allowed and refused mixes, which the tests and `devicefix.sim.replay` share.

A row is code and the device of its result, or REFUSED. `c`, `g` and `h` are 2x2 tensors on the CPU,
cuda:0 and cuda:1; `ci`, `gi` and `hi` are the indices [0, 1] there; `s` is a 0-dim CPU tensor.
Sources are paths in the PyTorch repository, or pages of its manual.
"""

from __future__ import annotations

from typing import NamedTuple

CPU, GPU, SECOND_GPU, REFUSED = "cpu", "cuda:0", "cuda:1", "refused"


class Law(NamedTuple):
    statement: str
    source: str
    rows: dict[str, tuple[str, ...]]


LAWS = (
    Law(
        "The tensors of an operator share one device",
        "aten/src/ATen/core/op_registration/adaption.h",
        {
            GPU: ("g @ g", "F.one_hot(gi)", "F.cross_entropy(g, gi)", "nn.LSTM(2, 2).cuda()(g)[0]"),
            REFUSED: (
                *("g @ c", "g @ h", "torch.cat([g, c])", "torch.stack([g.sum(), s])"),
                *("torch.cat([torch.tensor([]), g])", "torch.equal(g, c)", "torch.isin(gi, ci)"),
                *("g.index_select(0, ci)", "g.gather(0, ci[None])", "g.scatter(0, ci[None], 1)"),
                *("F.embedding(ci, g)", "F.cross_entropy(g, ci)", "torch.bucketize(g, c[0])"),
                "F.cross_entropy(g, gi, weight=c[0])",
                "F.scaled_dot_product_attention(g, g, g, attn_mask=c)",
                *("torch.logaddexp(g, s)", "torch.nextafter(g, s)", "torch.equal(g.sum(), s)"),
                *("torch.polar(s, g)", "g.masked_select(s > 0)", "g.clamp_min(s)"),
                "torch.sparse_coo_tensor(ci[None], g[0])",
                *("nn.Linear(2, 2).cuda()(c)", "nn.Conv1d(2, 2, 1).cuda()(c)"),
                "nn.LSTM(2, 2).cuda()(g, (c[:1], c[:1]))",
            ),
        },
    ),
    Law(
        "An elementwise operator also reads a 0-dim CPU tensor, but does not write one",
        "aten/src/ATen/TensorIterator.cpp",
        {
            GPU: (
                "g + s",
                "s * g",
                "s + g.sum()",
                "g // s",
                "g > s",
                "g.add_(s)",
                "s ** g",
                "torch.addcmul(g, g, s)",
                "torch.logical_and(g, s)",
                "torch.allclose(g, s); g",
                "F.binary_cross_entropy_with_logits(g, g, pos_weight=s)",
            ),
            REFUSED: (
                *("g + c", "g + h", "g + h.sum()", "c + g.sum()", "g + torch.ones(1)"),
                *("s.add_(g.sum())", "(g > 0) & (c > 0)"),
                *("torch.addcmul(s, g, g)", "torch.addcmul(g, s, g)", "torch.addcdiv(g, g, s)"),
            ),
        },
    ),
    Law(
        "`where` moves its 0-dim operands; `clamp` does not",
        "aten/src/ATen/native/TensorCompare.cpp",
        {
            GPU: ("torch.where(g > 0, g, s)", "torch.where(g > 0, g, h.sum())"),
            REFUSED: ("torch.where(c > 0, g, g)", "g.clamp(min=s)"),
        },
    ),
    Law(
        "Indices are on the CPU or with the indexed tensor",
        "aten/src/ATen/native/TensorAdvancedIndexing.cpp",
        {GPU: ("g[ci]", "g[c > 0]", "g[[0, 1]]", "g[gi]"), REFUSED: ("c[gi]", "g[hi]")},
    ),
    Law(
        "Indexed assignment moves its indices and a single value, but no other values",
        "aten/src/ATen/native/TensorAdvancedIndexingUtils.h",
        {
            CPU: ("c[gi] = 3; c",),
            GPU: ("g[ci] = 3; g", "g[gi] = s; g", "g[g > 0] = s[None]; g"),
            REFUSED: ("g[gi] = c; g",),
        },
    ),
    Law(
        "A fill reads its value as a number; its mask is with the tensor",
        "aten/src/ATen/native/cuda/Indexing.cu",
        {
            GPU: ("g.masked_fill(g > 0, s)", "g.masked_fill_(g > 0, s)", "g.fill_(s)"),
            REFUSED: (
                "g.masked_fill(c > 0, 0)",
                "c.masked_fill(c > 0, g.sum())",
                "g.masked_fill(s > 0, 0)",
            ),
        },
    ),
    Law(
        "Copies and slice assignments cross devices",
        "aten/src/ATen/native/Copy.cpp",
        {CPU: ("c.copy_(g)", "c[0] = g[0]; c"), GPU: ("g[0] = c[0]; g", "g.copy_(h)")},
    ),
    Law(
        "List operators pair their tensors by position",
        "aten/src/ATen/native/ForeachOpsKernels.cpp",
        {
            GPU: ("torch._foreach_add([c, g], [c, g])[1]",),
            REFUSED: ("torch._foreach_add([g], [c])",),
        },
    ),
    Law(
        "The lengths of a packed sequence are on the CPU",
        "aten/src/ATen/native/PackedSequence.cpp",
        {
            CPU: (
                "rnn.pack_padded_sequence(g, [2, 1]).batch_sizes",
                "rnn.pad_packed_sequence(rnn.pack_padded_sequence(g, [2, 1]))[1]",
            ),
            GPU: (
                "rnn.pack_padded_sequence(g, ci + 1, enforce_sorted=False).data",
                "nn.GRU(1, 2).cuda()(rnn.pack_padded_sequence(g[..., None], [2, 1]))[1]",
            ),
            REFUSED: ("rnn.pack_padded_sequence(g, 2 - gi)",),
        },
    ),
    Law(
        "The CTC loss moves its targets and lengths",
        "aten/src/ATen/native/LossCTC.cpp",
        {GPU: ("F.ctc_loss(g[:, None], ci[None, 1:], ci[1:] + 1, ci[1:])",)},
    ),
    Law(
        "Some functions compare devices themselves, and split points are on the CPU",
        "aten/src/ATen/native/TensorShape.cpp",
        {
            GPU: ("torch.tensor_split(g, ci)[0]", "torch.broadcast_tensors(c, g)[1]"),
            REFUSED: (
                *("torch.tensor_split(g, gi)", "torch.block_diag(g, c)"),
                "torch.meshgrid(gi, ci, indexing='ij')",
            ),
        },
    ),
    Law(
        "NumPy takes only CPU tensors",
        "torch/csrc/utils/tensor_numpy.cpp",
        {
            CPU: ("torch.from_numpy(g.numpy(force=True))",),
            REFUSED: ("g.numpy()", "g.__array__()"),
        },
    ),
    Law(
        "Only CPU tensors can be pinned",
        "aten/src/ATen/native/Memory.cpp",
        {CPU: ("c.pin_memory()",), REFUSED: ("g.pin_memory()",)},
    ),
    Law(
        "A generator is of the device type that it draws for",
        "aten/src/ATen/core/Generator.h",
        {
            GPU: ("torch.rand(1, device='cuda', generator=torch.Generator('cuda'))",),
            REFUSED: (
                "torch.rand(1, device=0, generator=torch.Generator())",
                "torch.rand(1, generator=torch.Generator('cuda'))",
                "torch.set_rng_state(torch.get_rng_state().cuda())",
            ),
        },
    ),
    Law(
        "A factory makes CPU tensors unless it is given a device or a tensor to follow",
        "torch/csrc/utils/tensor_new.cpp",
        {
            CPU: (
                *("torch.zeros(g.shape)", "torch.arange(gi[1])", "torch.Tensor(2, 2)"),
                *("torch.tensor([g.sum(), g.sum()])", "torch.zeros_like(g, device='cpu')"),
                *("torch.as_tensor(c, device=0); c", "torch.randperm(gi[1])"),
                "torch.linspace(0, g.max(), 3)",
            ),
            GPU: (
                *("torch.cuda.FloatTensor([1])", "torch.tensor(g)", "torch.as_tensor(g)"),
                *("g.new_zeros(1)", "g.new_tensor([1])", "g.new_tensor(c)", "g.new(3)"),
                *("torch.randn_like(g)", "torch.ones_like(c, device=0)"),
                *("torch.Tensor(g)", "torch.sparse_coo_tensor([[0, 1]], g[0], device=0)"),
            ),
            REFUSED: (
                *("torch.LongTensor([1], device='cuda')", "torch.FloatTensor(g)"),
                *("torch.LongTensor(gi)", "torch.cuda.FloatTensor(c)", "g.new(c)"),
            ),
        },
    ),
    Law(
        "A move copies; all else stays where its input is",
        "docs.pytorch.org/docs/stable/notes/cuda.html",
        {
            CPU: (
                *("g.cpu()", "g.to(c)", "g.type_as(c)", "g.type(torch.FloatTensor)"),
                *("c.expand_as(g)", "c.cuda(); c", "c[gi[1]]"),
            ),
            GPU: (
                *("c.cuda()", "c.to('cuda', torch.half)", "c.type(torch.cuda.LongTensor)"),
                *("g.view(ci[1], -1)", "g.type(torch.int8)", "g.to_sparse().to_dense()"),
                *("g.half().t()[0].detach()", "copy.deepcopy(g)", "nn.Parameter(g)"),
                *("c.data = g; c", "F.dropout(g)", "torch.distributions.Normal(g, 1.0).sample()"),
                *("nn.TransformerEncoderLayer(2, 1, 4).cuda()(g)", "torch.vmap(torch.sin)(g)"),
                "nn.Linear(2, 2, device='meta').to_empty(device=0).bias",
                "m = nn.Linear(2, 2).cuda(); m.load_state_dict({'bias': c[0]}, False); m.bias",
            ),
            SECOND_GPU: ("g.to(1)", "c.to(torch.device(1))", "c.cuda(1)", "c.type_as(h)"),
            REFUSED: ("c.to(torch.cuda.device_count())", "c.to('meta').cuda()"),
        },
    ),
)

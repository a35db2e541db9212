"""What a CPU build of torch cannot show: code that only CUDA builds hold, and manual bindings.

Paths are in PyTorch's repository; those without a first folder are under aten/src/ATen/native.
"""

from __future__ import annotations

# ATen operators without the generated device check, whose own rule no probe can reach.
# An argument that is not named must be on the operator's device.
KERNELS = {
    "Copy.cpp": {"copy_ copy": "src=any"},
    "Fill.cpp": {"fill_": "value=number"},
    "TensorAdvancedIndexing.cpp": {
        "index _unsafe_index": "indices=index",
        "index_fill_": "value=number",
    },
    "TensorAdvancedIndexingUtils.h": {"_index_put_impl_": "indices=any values=number"},
    "TensorCompare.cpp": {"where": "condition=scalar self=scalar other=scalar"},
    "TensorProperties.cpp": {"is_set_to": "tensor=any", "is_same_size": "other=any"},
    "PackedSequence.cpp": {"_pack_padded_sequence": "lengths=host"},
    "cuda/DistributionTemplates.h": {"bernoulli_": "p=any"},
    "cuda/Indexing.cu": {"masked_fill_": "value=scalar"},
    "cuda/Lerp.cu": {"lerp lerp_": "weight=cpu_scalar"},
    "cuda/Loss.cu": {"binary_cross_entropy": "weight=cpu_scalar"},
    "cuda/PointwiseOpsKernel.cu": {"addcmul addcmul_": "tensor2=cpu_scalar"},
}

# These fall back to the CPU unasked (aten/src/ATen/mps/MPSFallback.mm), or are not what MPS runs.
MPS_RUNS = ("_linalg_svd", "embedding_renorm_", "_slow_conv2d_forward", "_thnn_fused_lstm_cell")

_SPARSE = "operands +device {}@0=same? {}@1=same? values@2=same?"
_RNN = "operands +random input@0=same hx@1=same[ params@2=same["

# Whole entries, for functions that have no schema or that choose their code by the device.
FUNCTIONS = {
    "torch/csrc/utils/tensor_new.cpp": {
        "torch.tensor torch.as_tensor": "operands +device data@0=same?",
        "torch.asarray": "operands +device obj@0=same?",
        "torch.from_numpy torch.frombuffer": "host",
        "torch.Tensor.new": "operands +device self@0=same",
        "torch.Tensor.new_tensor": "operands +device self@0=same data@1=any?",
        "torch.sparse_coo_tensor": "operands +device indices@0=same? values@1=same?",
        "torch.sparse_csr_tensor torch.sparse_bsr_tensor": _SPARSE.format(
            "crow_indices", "col_indices"
        ),
        "torch.sparse_csc_tensor torch.sparse_bsc_tensor": _SPARSE.format(
            "ccol_indices", "row_indices"
        ),
        "torch.sparse_compressed_tensor": _SPARSE.format("compressed_indices", "plain_indices"),
    },
    "torch/csrc/utils/tensor_numpy.cpp": {
        "torch.Tensor.numpy torch.Tensor.__array__": "none self@0=host"
    },
    "torch/csrc/utils/tensor_apply.cpp": {
        "torch.Tensor.apply_": "host self@0=host!",
        "torch.Tensor.map_": "host self@0=host! tensor@1=host",
    },
    "torch/csrc/autograd/python_variable_indexing.cpp": {
        "torch.Tensor.__getitem__": "operands self@0=same index@1=index?",
        # A slice takes its value from anywhere; tensor indices make the call `index_put_`.
        "torch.Tensor.__setitem__": "none self@0=same! index@1=any? value@2=any?",
    },
    "tools/autograd/templates/python_variable_methods.cpp": {
        "torch.Tensor.cpu": "host self@0=any",
        "torch.Tensor.tolist torch.Tensor.numel torch.Tensor.nelement torch.Tensor.dim "
        "torch.Tensor.ndimension torch.Tensor.element_size torch.Tensor.data_ptr "
        "torch.Tensor.get_device": "none self@0=same",
        "torch.Tensor.float torch.Tensor.double torch.Tensor.half torch.Tensor.bfloat16 "
        "torch.Tensor.long torch.Tensor.int torch.Tensor.short torch.Tensor.char "
        "torch.Tensor.byte torch.Tensor.bool torch.Tensor.cfloat torch.Tensor.cdouble": (
            "operands +elementwise self@0=same"
        ),
    },
    "aten/src/ATen/CPUGeneratorImpl.cpp": {
        "torch.set_rng_state torch.random.set_rng_state torch.cuda.set_rng_state": (
            "none new_state@0=host"
        ),
        "torch.get_rng_state torch.random.get_rng_state torch.cuda.get_rng_state": "host",
    },
    "TensorShape.cpp": {"torch.broadcast_tensors": "each tensors@0=any*"},
    "TensorTransformations.cpp": {
        "torch.atleast_1d torch.atleast_2d torch.atleast_3d": "each tensors@0=any*"
    },
    "native_functions.yaml, which gives them no CUDA kernel": {
        "torch.histogram torch.histogramdd": "host input@0=host bins@1=host? weight=host",
        "torch.Tensor.histogram": "host self@0=host bins@1=host? weight=host",
    },
    "Memory.cpp": {"torch.Tensor.pin_memory": "host self@0=host"},
    "LossCTC.cpp": {
        "torch.ctc_loss torch.nn.functional.ctc_loss": (
            "operands log_probs@0=same targets@1=any input_lengths@2=any? target_lengths@3=any?"
        ),
    },
    "PackedSequence.cpp": {
        "torch.nn.utils.rnn.pack_padded_sequence": "operands input@0=same lengths@1=host?",
        "torch.nn.utils.rnn.pad_sequence": "first sequences@0=any[",
        "torch.nn.utils.rnn.pack_sequence": "first sequences@0=any[",
    },
    "RNN.cpp": {"torch.lstm torch.gru torch.rnn_tanh torch.rnn_relu": _RNN},
}


def flatten(table: dict[str, dict[str, str]]) -> dict[str, str]:
    groups = [group for source in table.values() for group in source.items()]
    return {name: entry for names, entry in groups for name in names.split()}

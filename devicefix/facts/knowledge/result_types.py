"""What torch's operations show of their operands and give back, beyond their devices."""

from __future__ import annotations

import re


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Only tensors have these methods. Arrays, containers and modules lack them.
TENSOR_METHODS = _names(
    "size dim numel unsqueeze unsqueeze_ permute contiguous long int bool byte detach masked_fill "
    "masked_fill_ expand expand_as view view_as type_as new new_zeros new_ones new_full new_empty "
    "new_tensor gather scatter scatter_ index_select softmax log_softmax sigmoid topk chunk unbind "
    "clamp clamp_ t matmul bmm mm repeat_interleave narrow unfold backward triu tril mul_ add_ "
    "div_ get_device ndimension eq ne numpy"
)
MODULE_METHODS = _names("eval parameters named_parameters state_dict load_state_dict generate")
MOVES = _names("to cuda cpu xpu npu")
CASTS_OF_MODULES_TOO = _names("float half double bfloat16 type")
RETURNING_THE_MODULE = _names("eval train requires_grad_ half float double bfloat16 apply")

# They give several tensors; those of the second group do so for some arguments only.
GIVING_TUPLES = _names(
    "chunk split unbind tensor_split hsplit vsplit dsplit split_with_sizes meshgrid topk sort svd "
    "broadcast_tensors kthvalue mode cummax cummin std_mean var_mean aminmax qr eig eigh lstsq lu "
    "slogdet lu_factor lu_unpack frexp gradient histogram svd_lowrank pca_lowrank unravel_index "
    "cholesky_ex inv_ex solve_ex triangular_solve multi_head_attention_forward geqrf "
    "pad_packed_sequence"
)
GIVING_TUPLES_ALONG_A_DIMENSION = _names("max min median nanmedian")
TUPLE_KEYWORDS = _names("as_tuple return_counts return_inverse return_indices")
LAYERS_GIVING_TUPLES = ("LSTM", "GRU", "RNN", "Attention", "AdaptiveLogSoftmax", "Identity")

# They need at least one dimension, or their result has one.
NEEDING_DIMENSIONS = _names("permute t chunk split unbind narrow unfold triu tril bmm mm matmul")
GIVING_DIMENSIONS = _names(
    "unsqueeze unsqueeze_ flatten cat concat stack hstack vstack arange linspace logspace eye "
    "randperm from_numpy repeat repeat_interleave tile one_hot nonzero permute transpose t triu "
    "tril bmm mm outer pad interpolate linear embedding conv1d conv2d conv3d hann_window "
    "hamming_window gather index_select scatter scatter_ multinomial diag"
)
KEEPING_DIMENSIONS = _names(
    "float double half bfloat16 long int short byte bool type type_as clone detach contiguous "
    "softmax log_softmax cumsum cumprod flip roll dropout normalize zeros_like ones_like full_like "
    "empty_like rand_like randn_like zero_ fill_ normal_ uniform_ requires_grad_ masked_fill "
    "masked_fill_ relu gelu silu softplus leaky_relu clamp view_as expand_as matmul layer_norm"
)
SIZED = _names(
    "zeros ones empty rand randn full view reshape expand new_zeros new_ones new_empty new_full"
)

DRAWING = re.compile(
    r"^rand|dropout|(normal|uniform)_?$"
    r"|^(bernoulli|multinomial|poisson|gumbel|exponential_)"
)
NARROWING_CASTS = _names("float half bfloat16 long int short byte bool")
FLOAT64_NAMES = _names("float64 double DoubleTensor complex128 cdouble")
COPYING_DATA = _names("tensor as_tensor asarray")

# Fields of what transformers' models and tokenizers return.
TENSOR_FIELDS = _names("logits last_hidden_state input_ids attention_mask pixel_values")

LAYERS_WITH_WEIGHTS = ("Linear", "Conv", "Embedding")

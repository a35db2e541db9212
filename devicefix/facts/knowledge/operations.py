"""PyTorch's operations as data. tests/facts/test_operations.py holds this to torch's signatures.

A signature lists an operation's leading parameters: a name is a tensor operand, `name?` an operand
that may be a number, `*name` a sequence of tensors, and `_` anything else. For a method the
receiver is the first.
"""

from __future__ import annotations

from typing import NamedTuple

# Operands must share a device, except that a 0-dim CPU tensor mixes with anything.
_ELEMENTWISE = """
add(input?,other?) sub(input?,other?) subtract(input?,other?) mul(input?,other?)
multiply(input?,other?) div(input?,other?) divide(input?,other?) true_divide(input?,other?)
floor_divide(input?,other?) remainder(input?,other?) fmod(input,other?) pow(input?,exponent?)
eq(input,other?) ne(input,other?) lt(input,other?) le(input,other?) gt(input,other?)
ge(input,other?) greater(input,other?) less(input,other?) not_equal(input,other?)
maximum(input,other) minimum(input,other) fmax(input,other) fmin(input,other)
logical_and(input,other) logical_or(input,other) logical_xor(input,other)
bitwise_and(input?,other?) bitwise_or(input?,other?) bitwise_xor(input?,other?)
atan2(input,other) hypot(input,other) logaddexp(input,other) xlogy(input?,other?)
copysign(input,other?) isclose(input,other) complex(real,imag) polar(abs,angle)
lerp(input,end,weight?) addcmul(input,tensor1,tensor2) addcdiv(input,tensor1,tensor2)
where(condition,input?,other?) allclose(input,other)
masked_fill(input,mask,value?) masked_select(input,mask)
"""

# Operands must share a device, whatever their shapes.
_STRICT = """
cat(*tensors) concat(*tensors) concatenate(*tensors) stack(*tensors) hstack(*tensors)
vstack(*tensors) dstack(*tensors) column_stack(*tensors)
matmul(input,other) mm(input,mat2) bmm(input,mat2) mv(input,vec) outer(input,vec2) ger(input,vec2)
inner(input,other) kron(input,other) cross(input,other) tensordot(a,b) dot(input,tensor)
addmm(input,mat1,mat2) baddbmm(input,batch1,batch2) addbmm(input,batch1,batch2) cdist(x1,x2)
solve(A,B) lstsq(input,b) cholesky_solve(input,input2)
gather(input,_,index) index_select(input,_,index) take(input,index) take_along_dim(input,indices)
scatter(input,_,index,src?) scatter_add(input,_,index,src) scatter_reduce(input,_,index,src)
index_add(input,_,index,source) index_copy(input,_,index,source) index_fill(input,_,index)
masked_scatter(input,mask,source) bucketize(input?,boundaries) searchsorted(sorted_sequence,input?)
isin(elements?,test_elements?) bincount(input,weights) equal(input,other)
clamp(input,min?,max?) clip(input,min?,max?)
stft(input,_,_,_,window) istft(input,_,_,_,window)
linear(input,weight,bias) bilinear(input1,input2,weight,bias) embedding(input,weight)
conv1d(input,weight,bias) conv2d(input,weight,bias) conv3d(input,weight,bias)
conv_transpose1d(input,weight,bias) conv_transpose2d(input,weight,bias)
conv_transpose3d(input,weight,bias) grid_sample(input,grid) prelu(input,weight)
layer_norm(input,_,weight,bias) group_norm(input,_,weight,bias)
batch_norm(input,running_mean,running_var,weight,bias)
scaled_dot_product_attention(query,key,value,attn_mask)
cosine_similarity(x1,x2) pairwise_distance(x1,x2)
"""

_LOSSES = """
cross_entropy(input,target,weight) nll_loss(input,target,weight) mse_loss(input,target)
l1_loss(input,target) smooth_l1_loss(input,target) huber_loss(input,target) kl_div(input,target)
binary_cross_entropy(input,target,weight) soft_margin_loss(input,target)
binary_cross_entropy_with_logits(input,target,weight,_,_,_,pos_weight)
poisson_nll_loss(input,target) hinge_embedding_loss(input,target)
multilabel_soft_margin_loss(input,target,weight) margin_ranking_loss(input1,input2,target)
cosine_embedding_loss(input1,input2,target) triplet_margin_loss(anchor,positive,negative)
"""


class Operand(NamedTuple):
    position: int
    name: str
    may_be_number: bool
    is_sequence: bool


class Operation(NamedTuple):
    operands: tuple[Operand, ...]
    takes_cpu_scalars: bool


def _read(table: str, takes_cpu_scalars: bool) -> dict[str, Operation]:
    operations = {}
    for signature in table.split():
        name, _, parameters = signature[:-1].partition("(")
        operands = tuple(
            Operand(position, word.strip("*?"), word.endswith("?"), word.startswith("*"))
            for position, word in enumerate(parameters.split(","))
            if word != "_"
        )
        operations[name] = Operation(operands, takes_cpu_scalars)
    return operations


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


LOSSES = _read(_LOSSES, False)
MIXING = {**_read(_ELEMENTWISE, True), **_read(_STRICT, False), **LOSSES}

# Factories that take `device=`. Those given a size have its rank; the others, the rank listed.
SIZED_FACTORIES = _names("zeros ones empty rand randn")
RANKED_FACTORIES = {
    **dict.fromkeys(_names("arange range linspace logspace randperm fftfreq rfftfreq"), 1),
    **{f"{name}_window": 1 for name in ("hann", "hamming", "blackman", "bartlett", "kaiser")},
    **dict.fromkeys(_names("eye tril_indices triu_indices"), 2),
    "scalar_tensor": -1,
}
DATA_FACTORIES = _names("tensor as_tensor asarray")
FACTORIES = {*SIZED_FACTORIES, *RANKED_FACTORIES, *DATA_FACTORIES, "full", "randint"}
RANDOM_FACTORIES = _names("rand randn randint randperm normal")
RANDOM_FILLS = _names("normal_ uniform_ random_ bernoulli_ exponential_ log_normal_ cauchy_")

# The old typed constructors, which refuse a CUDA `device=`, and their dtypes.
TYPED_CONSTRUCTORS = {
    "FloatTensor": "float32",
    "DoubleTensor": "float64",
    "HalfTensor": "float16",
    "BFloat16Tensor": "bfloat16",
    "LongTensor": "long",
    "IntTensor": "int32",
    "ShortTensor": "int16",
    "CharTensor": "int8",
    "ByteTensor": "uint8",
    "BoolTensor": "bool",
}

# One tensor in, one out, on the same device.
KEEPING_RANK = _names(
    "abs neg sign sqrt rsqrt square exp exp2 expm1 log log2 log10 log1p sin cos tan tanh acos asin "
    "atan sinh cosh erf sigmoid relu gelu silu softplus leaky_relu elu dropout reciprocal floor "
    "ceil round trunc clamp_min clamp_max logical_not bitwise_not isnan isinf isfinite nan_to_num "
    "float double half bfloat16 long int short byte bool clone detach contiguous requires_grad_ "
    "zero_ fill_ flip roll zeros_like ones_like full_like empty_like rand_like randn_like "
    "bernoulli normal argsort copy_ conj"
)
AT_LEAST_1D = _names(
    "softmax log_softmax cumsum cumprod flatten repeat_interleave tile pad normalize one_hot diag "
    "multinomial unique narrow unfold diff atleast_1d rfft irfft fft ifft view_as expand_as"
)
AT_LEAST_2D = _names("t transpose permute triu tril nonzero inverse diag_embed interpolate")
RESHAPING = _names("view reshape expand repeat new_zeros new_ones new_empty")
REDUCING = _names("sum mean prod std var norm amax amin argmax argmin any all logsumexp")
SPLITTING = _names("chunk split unbind tensor_split meshgrid broadcast_tensors")
WITH_INDICES = _names("topk sort max min median kthvalue mode")
NEW_BESIDE = _names("new new_full new_tensor")

# Methods that give Python values, and so leave torch.
LEAVING = _names("item tolist numel nelement dim ndimension element_size data_ptr stride")

# To call one of these shows a tensor: arrays and containers lack them, bar numpy's rare `view`.
TENSOR_ONLY = _names(
    "size dim numel unsqueeze permute contiguous long bool int detach masked_fill masked_fill_ "
    "expand expand_as view view_as type_as new_zeros new_ones new_full new_empty new_tensor gather "
    "scatter scatter_ index_select softmax log_softmax sigmoid topk chunk unbind clamp clamp_ t "
    "matmul bmm mm repeat_interleave unsqueeze_ narrow unfold backward triu tril mul_ add_ div_ "
    "float byte get_device ndimension"
)

# Layers without parameters or buffers, which work on any device as they are.
STATELESS_LAYERS = (
    *("ReLU", "ELU", "GELU", "SiLU", "Sigmoid", "Tanh", "Softmax", "Softplus", "Mish", "GLU"),
    *("Pool", "Dropout", "Pad", "Upsampl", "Flatten", "Unflatten", "Fold", "Unfold", "Shuffle"),
    *("Identity", "Similarity", "Distance", "Loss", "Hard", "InstanceNorm", "Unshuffle", "Soft"),
)

# torchaudio's modules that hold a window or a filter as a buffer, and nothing that is trained.
SIGNAL_TRANSFORMS = _names(
    "Resample Spectrogram InverseSpectrogram MelSpectrogram MelScale MFCC LFCC GriffinLim"
)

"""The names by which the walk knows what torch and its neighbours do."""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# With `device=`, these give the same values as without.
PLAIN_FACTORIES = _words(
    "zeros ones full empty eye arange linspace logspace tensor as_tensor asarray tril_indices "
    "triu_indices hann_window hamming_window blackman_window kaiser_window sparse_coo_tensor"
)
OTHER_FACTORIES = re.compile(r"rand|randn|randint|randperm|from_numpy|range|\w*Tensor|frombuffer")
LAYERS_WITH_STATE = re.compile(
    r"(Lazy)?(Linear|Bilinear|Conv\w+|Embedding\w*|\w+Norm\w*|LSTM\w*|GRU\w*|RNN\w*|PReLU)"
    r"|MultiheadAttention|Transformer\w*|Sequential|Module\w+|Parameter\w*|Buffer"
)
LAYERS_WITH_WEIGHT = re.compile(r"Linear|Bilinear|Conv\w+|Embedding\w*")
WRAPPERS = _words("DataParallel DistributedDataParallel compile deepcopy Variable get_peft_model")
PLACERS = re.compile(r"\w*Trainer|prepare|prepare_model|setup_module|to_device|move_to_\w+")
DISPATCHERS = _words("dispatch_model load_checkpoint_and_dispatch cpu_offload disk_offload")
DISPATCHING_OPTIONS = ("device_map", "quantization_config", "load_in_8bit", "load_in_4bit")

NUMBER_ATTRIBUTES = _words("shape ndim dtype is_cuda requires_grad")
NUMBER_CALLS = _words("size dim numel nelement item tolist len int float bool str range round")
SAME_TENSOR = _words("data T mT H real imag grad")
# Methods whose result is where their receiver is, and which take no other tensor.
UNARY_METHODS = _words(
    "view reshape permute transpose t squeeze unsqueeze expand repeat flatten contiguous clone "
    "detach float double half bfloat16 long int bool byte sum mean max min argmax argmin abs exp "
    "log sqrt sin cos tanh relu sigmoid softmax log_softmax cumsum tril triu chunk split unbind "
    "topk sort norm std var any all nonzero view_as expand_as reshape_as fill_ zero_ normal_ "
    "uniform_ requires_grad_ squeeze_ unsqueeze_ narrow flip roll tile eval train copy_ "
    "pin_memory repeat_interleave amax amin round floor ceil type"
)
# Methods that need their receiver and their arguments on one device.
JOINING_METHODS = re.compile(
    r"(add|sub|mul|div|pow|eq|ne|lt|le|gt|ge|mm|bmm|matmul|dot|mv|masked_fill|masked_select|where"
    r"|masked_scatter|scatter|scatter_add|scatter_reduce|gather|index_select|index_add|index_fill"
    r"|index_copy|index_put|addmm|baddbmm|addcmul|addcdiv|lerp|clamp|maximum|minimum|equal|cross"
    r"|logical_and|logical_or|allclose|isclose|take|log_prob)_?"
)
# These accept a 0-dim CPU tensor beside a GPU tensor.
ELEMENTWISE = re.compile(r"(add|sub|mul|div|pow|eq|ne|lt|le|gt|ge|where|masked_fill|m..imum|m..)_?")
TAKES_A_LIST = _words("cat concat concatenate stack vstack hstack dstack column_stack pad_sequence")
BUILTIN_WRAPPERS = _words(
    "list tuple iter reversed sorted tqdm cycle islice dict OrderedDict track"
)
HOST_LIBRARIES = ("numpy", "scipy", "sklearn", "matplotlib", "pandas", "cv2", "seaborn", "PIL")
LOADER_NAME = re.compile(r"loader|dataset|_iter$|^dl$|_dl$|batches", re.IGNORECASE)
TOKENIZER_NAME = re.compile(r"token|processor|extractor|^tok$", re.IGNORECASE)
TRANSFORM_NAME = re.compile(r"transform|preprocess|to_?tensor|read_image", re.IGNORECASE)
DTYPE = re.compile(r"dtype|\b(b?float|u?int|half|double|long|bool)\d*$")
TARGET_NAME = re.compile(r"label|target|^y(_true)?$|mask|^gt", re.IGNORECASE)
LOSS_NAME = re.compile(r"loss|criterion|entropy|kl_div|^crit", re.IGNORECASE)
OPTIONS = _words(
    "dim axis dtype device keepdim p k eps reduction training inplace padding stride dilation "
    "groups generator requires_grad ignore_index label_smoothing mode size scale_factor "
    "align_corners max_new_tokens max_length temperature top_k top_p do_sample num_beams "
    "use_cache return_dict pad_token_id eos_token_id batch_first enforce_sorted num_classes"
)
# In `model.generate(x)` the receiver has the weights; in `trainer.model(x)` the attribute has.
MODEL_METHODS = re.compile(
    r"generate\w*|forward\w*|encode\w*|decode|predict\w*|update|compute\w*|step|sample|chat|fit"
    r"|train|evaluate|inference|infer|get_\w+|extract_\w+|backward|add_noise|\w+_(step|features)"
)
TENSOR_ONLY = _words(
    "view reshape permute transpose squeeze unsqueeze expand repeat flatten contiguous detach sum "
    "mean argmax abs exp relu sigmoid softmax norm new_zeros new_ones"
)
TENSOR_MAKERS = (
    *PLAIN_FACTORIES,
    "rand",
    "randn",
    "randint",
    "from_numpy",
    "cat",
    "stack",
    "matmul",
)
RANDOM_FILLS = _words("normal_ uniform_ bernoulli_ random_ exponential_")
MODULE_MEMBERS = _words("train eval training type keys values items update to float half forward")

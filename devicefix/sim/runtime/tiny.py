"""`--tiny`: `from_pretrained` loads a small random model of the same architecture.

The small model is saved to a temporary folder and the real `from_pretrained` loads it, so that
dispatch and offload are the library's own. Placement is decided for the model at its full size.
"""

from __future__ import annotations

import atexit
import copy
import functools
import shutil
import tempfile
import threading
from importlib import import_module
from types import ModuleType
from typing import Any

import torch

from ..startup import process
from .refusals import note
from .shrinking import project_device_map, shrink

_HUB_OPTIONS = (
    *("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder"),
    *("token", "use_auth_token", "trust_remote_code", "code_revision", "_commit_hash"),
)
_CHECKPOINT_OPTIONS = (
    *("use_safetensors", "variant", "from_tf", "from_flax", "gguf_file", "state_dict"),
    *("adapter_kwargs", "key_mapping"),
)
_QUANTISATION_PREFIXES = ("quantization_config", "load_in_", "bnb_", "llm_int8_")
_PLENTY = 2**50


class _Loading(threading.local):
    active = False


_loading = _Loading()


def patch(modeling: ModuleType) -> None:
    original = vars(modeling.PreTrainedModel)["from_pretrained"].__func__

    @functools.wraps(original)
    def from_pretrained(
        cls: Any, pretrained_model_name_or_path: Any, *args: Any, **options: Any
    ) -> Any:
        name = pretrained_model_name_or_path
        if _loading.active or not process.session.machine.tiny:
            return original(cls, name, *args, **options)
        _loading.active = True
        try:
            return _load(functools.partial(original, cls), cls, name, args, options)
        finally:
            _loading.active = False

    modeling.PreTrainedModel.from_pretrained = classmethod(from_pretrained)


def _load(load: Any, cls: Any, name: Any, args: Any, options: dict[str, Any]) -> Any:
    hub = {key: options.pop(key) for key in _HUB_OPTIONS if key in options}
    quantised = [options.pop(k) for k in list(options) if k.startswith(_QUANTISATION_PREFIXES)]
    for key in _CHECKPOINT_OPTIONS:
        options.pop(key, None)
    full = _configuration(cls, name, hub, options)
    quantised.append(vars(full).pop("quantization_config", None))
    if any(quantised):
        note(f"--tiny dropped the quantisation settings of {name}")
    attention = options.get("attn_implementation") or getattr(full, "_attn_implementation", None)
    if options.pop("use_flash_attention_2", False) or "flash" in str(attention):
        note(f"--tiny gave {name} plain attention in place of a CUDA kernel")
        options["attn_implementation"] = full._attn_implementation = "eager"
    note(f"--tiny: {name} has a few narrow layers and random weights; its values mean nothing")

    small = copy.deepcopy(full)
    shrink(small, layers=max(4, 2 * process.session.machine.gpus))
    folder = tempfile.mkdtemp(prefix="devicefix-tiny-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)  # offloading reads it later
    with torch.device("cpu"), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        template = cls(copy.deepcopy(small), *args)
    template.save_pretrained(folder)
    if device_map := options.get("device_map"):
        with torch.device("meta"):
            skeleton = cls(full, *args)
        if device_map in ("auto", "balanced", "balanced_low_0", "sequential"):
            device_map = _plan(skeleton, device_map, options, any(quantised))
        if isinstance(device_map, dict):
            options["device_map"] = project_device_map(device_map, skeleton, template)
    del template
    loaded = load(folder, *args, config=small, **options)
    model = loaded[0] if isinstance(loaded, tuple) else loaded
    model.name_or_path = model.config.name_or_path = str(name)
    return loaded


def _configuration(cls: Any, name: Any, hub: dict[str, Any], options: dict[str, Any]) -> Any:
    """The full-size configuration. The options that override its fields are used up."""
    given = options.pop("config", None)
    if hasattr(given, "to_dict"):
        return copy.deepcopy(given)
    types: dict[str, Any] = {
        key: options.pop(key) for key in ("dtype", "torch_dtype") if key in options
    }
    attention = {key: options.pop(key) for key in ("attn_implementation",) if key in options}
    config, unused = cls.config_class.from_pretrained(
        given or name, return_unused_kwargs=True, **hub, **options
    )
    for key in options.keys() - unused.keys():
        del options[key]
    options.update(types, **attention)
    return config


def _plan(skeleton: Any, strategy: str, options: dict[str, Any], quantised: bool) -> Any:
    """The device map that accelerate gives the model at its real size."""
    utils = import_module("accelerate.utils")
    blocks = {
        n for part in skeleton.modules() for n in getattr(part, "_no_split_modules", ()) or ()
    }
    sizes = {
        "no_split_module_classes": sorted(blocks),
        "dtype": _dtype(skeleton, options, quantised),
    }
    # The host of the real GPUs is taken to be large, whatever this one is.
    memory = options.pop("max_memory", None) or {**utils.get_max_memory(), "cpu": _PLENTY}
    skeleton.tie_weights()
    if strategy != "sequential":
        memory = utils.get_balanced_memory(
            skeleton, dict(memory), low_zero=strategy == "balanced_low_0", **sizes
        )
    return utils.infer_auto_device_map(skeleton, memory, **sizes)


def _dtype(skeleton: Any, options: dict[str, Any], quantised: bool) -> torch.dtype:
    default = "float32" if import_module("transformers").__version__.startswith("4.") else "auto"
    asked = options.get("dtype") or options.get("torch_dtype") or default
    if asked == "auto":
        stored = vars(skeleton.config)
        asked = stored.get("dtype") or stored.get("torch_dtype") or "float32"
    dtype: torch.dtype = getattr(torch, asked) if isinstance(asked, str) else asked
    return torch.int8 if quantised else dtype

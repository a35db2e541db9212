"""The names by which code does something to a whole module, its buffers or its layers."""

from __future__ import annotations

_BY_HAZARD = {
    "lists buffers": "buffers named_buffers _buffers get_buffer AveragedModel functional_call "
    "stack_module_state ModelEma ModelEmaV2 ModelEmaV3 ema_pytorch",
    # Rank 0's buffers overwrite those of the others.
    "broadcasts": "DistributedDataParallel FullyShardedDataParallel fully_shard Accelerator "
    "Trainer Fabric deepspeed broadcast_parameters",
    # Under options that a command line or a configuration file can set.
    "casts": "TrainingArguments Seq2SeqTrainingArguments SFTConfig DPOConfig MixedPrecision "
    "deepspeed HalfPrecision",
    # What checkpoints do not hold is left uninitialised.
    "empties": "to_empty init_empty_weights skip_init meta",
    "scripts": "script script_method ScriptModule to_torchscript",
    "traces": "trace trace_module symbolic_trace export",
    # Parameters may be on `meta`.
    "offloads": "cpu_offload disk_offload dispatch_model load_checkpoint_and_dispatch "
    "enable_sequential_cpu_offload apply_group_offloading cpu_offload_with_hook "
    "AlignDevicesHook attach_align_device_hook attach_align_device_hook_on_blocks",
    "quantises": "quantize_dynamic convert_fx quantization",
    "replaces layers": "setattr set_submodule _modules weight_norm spectral_norm prune "
    "register_parametrization",
    # A replica has no `parameters()`.
    "replicates": "DataParallel data_parallel",
}
HAZARDS: dict[str, list[str]] = {}
for _hazard, _words in _BY_HAZARD.items():
    for _word in _words.split():
        HAZARDS.setdefault(_word, []).append(_hazard)

MODULE_CASTS = frozenset({"half", "bfloat16", "double", "type"})
SETTING_BY_NAME = frozenset("setattr __setattr__ add_module register_module set_submodule".split())
HOOKING_INPUTS = frozenset({"register_forward_pre_hook", "register_forward_hook"})
INPUT_EMBEDDINGS = ("embed_tokens", "wte", "word_embeddings", "embed_in")
USES_OF_A_MODULE = frozenset({"eval", "train", "parameters", "load_state_dict"})
PLACING_WORDS = frozenset(
    "cuda mps xpu npu device_map set_default_device set_default_tensor_type Trainer Accelerator "
    "Fabric DataParallel DistributedDataParallel dispatch_model cpu_offload".split()
)

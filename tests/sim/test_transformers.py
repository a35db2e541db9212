"""The real transformers and accelerate on simulated GPUs."""

import pytest

pytestmark = pytest.mark.simulated("transformers", "accelerate")

SEVEN_BILLION = {
    "vocab_size": 32000,
    "hidden_size": 4096,
    "intermediate_size": 11008,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
}


def small_llama():
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=64, num_hidden_layers=4, **sizes)).eval()
    model.save_pretrained("llama")
    return model


def load_tiny(fields=(), **options):
    """Load a checkpoint that has a configuration and no weights."""
    from transformers import AutoModelForCausalLM, LlamaConfig

    LlamaConfig(**{**SEVEN_BILLION, "vocab_size": 2000, **dict(fields)}).save_pretrained("large")
    return AutoModelForCausalLM.from_pretrained("large", **options)


def generate(model):
    import torch

    ids = torch.tensor([[1, 5, 6]], device="cuda")
    return model.generate(ids, max_new_tokens=3, min_new_tokens=3, do_sample=False).tolist()


@pytest.mark.parametrize(
    ("limits", "devices", "error"),
    [(None, {0, 1}, "same device"), ({0: 100_000, "cpu": 10**9}, {0, "cpu"}, "can't move")],
)
def test_a_dispatched_model_generates_the_same_and_cannot_be_moved(limits, devices, error):
    reference = small_llama()
    model = type(reference).from_pretrained("llama", device_map="auto", max_memory=limits)
    assert set(model.hf_device_map.values()) == devices
    assert generate(model) == generate(reference.cuda())
    with pytest.raises(RuntimeError, match=error):
        generate(model.to("cuda:0"))


@pytest.mark.simulated("transformers", "accelerate", gpus=1, memory=100_000)
def test_little_memory_forces_offload():
    model = type(small_llama()).from_pretrained("llama", device_map="auto")
    assert set(model.hf_device_map.values()) == {0, "cpu"}


def test_trainer_trains_a_split_model():
    import torch
    from transformers import Trainer, TrainingArguments

    model = type(small_llama()).from_pretrained("llama", device_map="auto")
    before = model.lm_head.weight.clone()
    rows = [{"input_ids": torch.arange(5), "labels": torch.arange(5)}] * 4
    arguments = TrainingArguments("out", max_steps=2, report_to=[], gradient_checkpointing=True)
    trainer = Trainer(model, arguments, train_dataset=rows)
    trainer.model_accepts_loss_kwargs = False  # transformers 4.46 leaves their count on cuda:0
    trainer.train()
    assert model.lm_head.weight.device.index == 1
    assert not torch.equal(before, model.lm_head.weight)


@pytest.mark.simulated("transformers", "accelerate", tiny=True)
def test_tiny_splits_as_the_full_model_would():
    model = load_tiny(SEVEN_BILLION, device_map="auto")
    assert model.num_parameters() < 25_000_000
    assert [layer.mlp.up_proj.weight.device.index for layer in model.model.layers] == [0, 0, 1, 1]
    assert len(generate(model)[0]) == 6


@pytest.mark.simulated("transformers", "accelerate", tiny=True, gpus=1, memory=8 * 2**30)
def test_tiny_offloads_what_would_not_fit():
    model = load_tiny(device_map="auto")
    assert set(model.hf_device_map.values()) == {0, "cpu"}
    assert len(generate(model)[0]) == 6


@pytest.mark.simulated("transformers", "accelerate", tiny=True)
def test_tiny_scales_a_written_device_map():
    layers = {f"model.layers.{index}": int(index > 3) for index in range(32)}
    ends = {"model.embed_tokens": 0, "model.rotary_emb": 0, "model.norm": 1, "lm_head": 1}
    model = load_tiny(device_map={**layers, **ends})
    assert [layer.mlp.up_proj.weight.device.index for layer in model.model.layers] == [0, 1, 1, 1]


@pytest.mark.simulated("transformers", "accelerate", tiny=True)
def test_tiny_drops_quantisation_and_kernels_with_a_note():
    from devicefix.sim.records import read_events
    from devicefix.sim.startup import process

    stored = {"quantization_config": {"quant_method": "gptq", "bits": 4}}
    model = load_tiny(stored, load_in_8bit=True, attn_implementation="flash_attention_2")
    assert len(generate(model.cuda())[0]) == 6
    notes = " ".join(event.text for event in read_events(process.session.journal))
    assert "dropped the quantisation" in notes and "plain attention" in notes


@pytest.mark.simulated("transformers", "accelerate", tiny=True)
def test_tiny_takes_a_model_class_and_overrides_of_its_configuration():
    import torch
    from transformers import LlamaConfig, LlamaForSequenceClassification

    LlamaConfig(**{**SEVEN_BILLION, "vocab_size": 100}).save_pretrained("large")
    model = LlamaForSequenceClassification.from_pretrained(
        "large", num_labels=5, torch_dtype=torch.bfloat16, device_map="cuda:1"
    )
    logits = model(torch.tensor([[1, 2]], device=1)).logits
    assert (logits.shape, logits.dtype, logits.device.index) == ((1, 5), torch.bfloat16, 1)

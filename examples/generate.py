"""Greedy decoding with a model that is split over the GPUs. It has three device faults."""

import tempfile

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

EOS = 2


@torch.no_grad()
def generate(model, input_ids, steps):
    done = torch.zeros(input_ids.shape[0], dtype=torch.bool)
    for _ in range(steps):
        tokens = model(input_ids).logits[:, -1].argmax(dim=-1)
        tokens = tokens.masked_fill(done, EOS)
        input_ids = torch.cat([input_ids, tokens[:, None]], dim=1)
        done = done | (tokens == EOS)
    return input_ids


def save_small_model(folder):
    """Stands in for a download."""
    torch.manual_seed(0)
    config = LlamaConfig(vocab_size=64, hidden_size=64, intermediate_size=64, num_hidden_layers=8)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)


def main(checkpoint):
    model = AutoModelForCausalLM.from_pretrained(checkpoint, device_map="auto")
    model.to("cuda:0")
    prompt = torch.tensor([[1, 5, 9]]).to("cuda:0")
    print(generate(model, prompt, steps=5).tolist())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        save_small_model(folder)
        main(folder)

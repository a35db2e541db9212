"""Options pick the loader and the device."""

import sys

import torch
from transformers import AutoModelForCausalLM


def load(use_gpu, half):
    if half:
        model = AutoModelForCausalLM.from_pretrained("models/llama", device_map="auto")
    else:
        model = AutoModelForCausalLM.from_pretrained("models/llama")
    device = "cuda" if use_gpu else "cpu"
    if not half:
        model = model.to(device)
    return model, device


model, device = load("--cpu" not in sys.argv, "--half" in sys.argv)
logits = model(torch.tensor([[1, 2]]).to(device)).logits
print(logits.argmax(-1).tolist(), logits.device.type)

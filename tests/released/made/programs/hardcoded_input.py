import os

import torch
from transformers import AutoModelForCausalLM

DEVICE = os.environ.get("DEVICE", "cuda:0")
m = AutoModelForCausalLM.from_pretrained("x", device_map="auto")
m(torch.tensor([[1]], device=DEVICE))

import tempfile

import torch
from transformers import AutoModelForCausalLM, GPT2Config
from trl import AutoModelForCausalLMWithValueHead

folder = tempfile.mkdtemp()
AutoModelForCausalLM.from_config(GPT2Config(n_layer=1, n_embd=8, n_head=2)).save_pretrained(folder)

model = AutoModelForCausalLMWithValueHead.from_pretrained(folder, device_map="auto")
ids = torch.tensor([[1, 2]]).to(
    next((p.device for p in model.parameters() if not p.is_meta), "cpu")
)
print(model.generate(ids, max_new_tokens=1).shape)

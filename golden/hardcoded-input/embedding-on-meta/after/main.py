import tempfile

import torch
from transformers import AutoModelForCausalLM, Gemma3Config

folder = tempfile.mkdtemp()
sizes = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2)
config = Gemma3Config(
    text_config=dict(vocab_size=8000, head_dim=16, num_key_value_heads=2, **sizes),
    vision_config=dict(image_size=16, patch_size=4, **sizes),
    mm_tokens_per_image=4,
)
AutoModelForCausalLM.from_config(config).save_pretrained(folder)

model = AutoModelForCausalLM.from_pretrained(
    folder, device_map="auto", max_memory={0: "1100KB", "cpu": "1GB"}
)
ids = torch.tensor([[1, 2]]).to(
    next((p.device for p in model.parameters() if not p.is_meta), "cpu")
)
print(model.generate(ids, max_new_tokens=1).shape)

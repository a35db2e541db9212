import torch
import torch.nn as nn
from transformers import AutoModelForCausalLM

model = AutoModelForCausalLM.from_pretrained("x", device_map="auto")
prompt = nn.Parameter(torch.randn(1, 4, 8, device=model.device))
ids = torch.tensor([[1]]).to(model.device)
e = model.get_input_embeddings()(ids)
model(inputs_embeds=torch.cat([prompt, e], 1))

import torch
import torch.nn as nn
from transformers import AutoModelForCausalLM

model = AutoModelForCausalLM.from_pretrained("x", device_map="auto")
head = nn.Linear(8, 2).to(model.device)
ids = torch.tensor([[1]]).to(model.device)
h = model(ids, output_hidden_states=True).hidden_states[-1]
print(head(h))

import torch
from transformers import AutoModelForCausalLM

from prompts import SoftPrompt

model = AutoModelForCausalLM.from_pretrained("name", device_map="auto")
model.set_input_embeddings(SoftPrompt(model.get_input_embeddings()))
print(model(torch.tensor([[1, 2]]).to("cuda:0")))

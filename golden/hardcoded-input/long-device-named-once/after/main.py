import torch
from transformers import AutoModelForCausalLM


def score(name, batch):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    model_device = model.get_input_embeddings().weight.device
    ids = batch["ids"].to(model_device)
    mask = batch["mask"].to(model_device)
    labels = batch["labels"].to(model_device)
    return model(input_ids=ids, attention_mask=mask, labels=labels).loss

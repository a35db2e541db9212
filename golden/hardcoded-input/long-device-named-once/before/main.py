import torch
from transformers import AutoModelForCausalLM


def score(name, batch):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    ids = batch["ids"].cuda()
    mask = batch["mask"].cuda()
    labels = batch["labels"].cuda()
    return model(input_ids=ids, attention_mask=mask, labels=labels).loss

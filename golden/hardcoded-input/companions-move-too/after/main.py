import torch
import torch.nn.functional as F
from transformers import AutoModelForCausalLM


def score(name, ids, labels):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    ids = ids.to(model.device)
    labels = labels.to(model.device)
    logits = model(ids).logits
    return F.cross_entropy(logits[:, -1], labels)


def sample(name):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    ids = torch.tensor([[1]], device=model.device)
    done = torch.zeros(1, dtype=torch.bool, device=model.device)
    done |= model(ids).logits[:, -1].argmax(-1) == 2
    return done

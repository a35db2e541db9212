import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer


def load(name, adapter, **kwargs):
    base = AutoModelForCausalLM.from_pretrained(name, **kwargs)
    model = torch.compile(PeftModel.from_pretrained(base, adapter))
    return AutoTokenizer.from_pretrained(name), model

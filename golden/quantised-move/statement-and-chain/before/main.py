from transformers import AutoModelForCausalLM, BitsAndBytesConfig


def load(name, small, device):
    model = AutoModelForCausalLM.from_pretrained(name, load_in_8bit=small)
    model.to(device)
    return model


def load_with_settings(name, small, device):
    settings = BitsAndBytesConfig(load_in_8bit=True) if small else None
    model = AutoModelForCausalLM.from_pretrained(name, quantization_config=settings).to(device)
    return model


def load_guarded(name, small, device):
    model = AutoModelForCausalLM.from_pretrained(name, load_in_8bit=small)
    if not small:
        model.to(device)
    return model

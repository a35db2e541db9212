from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer


def load(name):
    config = AutoConfig.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, config=config)
    return model, AutoTokenizer.from_pretrained(name)

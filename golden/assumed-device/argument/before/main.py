from transformers import AutoModelForCausalLM


def answer(name, ids, device):
    model = AutoModelForCausalLM.from_pretrained(name, device_map="auto")
    return model.generate(ids.to(device))


def answer_on_one_device(name, ids, device):
    model = AutoModelForCausalLM.from_pretrained(name, device_map=device)
    return model.generate(ids.to(device))

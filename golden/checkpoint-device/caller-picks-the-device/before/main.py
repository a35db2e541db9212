import torch


def restore(model, path, device):
    model.load_state_dict(torch.load(path))
    return model.to(device)


def resume(model):
    model.load_state_dict(torch.load("last.pt"))

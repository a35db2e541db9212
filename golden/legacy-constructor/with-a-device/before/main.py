import torch


def thresholds(levels, x: torch.Tensor):
    return torch.Tensor(levels, device=x.device)


def on_the_cpu(levels):
    return torch.LongTensor(levels, device="cpu")

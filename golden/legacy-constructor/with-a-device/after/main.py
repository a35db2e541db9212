import torch


def thresholds(levels, x: torch.Tensor):
    return torch.Tensor(levels).to(x.device)


def on_the_cpu(levels):
    return torch.LongTensor(levels, device="cpu")

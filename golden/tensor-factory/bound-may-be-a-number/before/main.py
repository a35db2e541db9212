import torch


def blend(t: torch.Tensor):
    print(torch.ones(3).clamp(min=t))
    return torch.linspace(0.1, 1.7, 3) + t


def relay(step, batch):
    return step(batch)


print(relay(blend, 2))

import torch


def gram(x: torch.Tensor):
    return x.T @ torch.eye(x.shape[0], device=x.device)

import torch


def decode(outputs: torch.Tensor, dtype):
    return outputs * torch.arange(3).type(dtype)


def scale(outputs: torch.Tensor, dtype: torch.dtype):
    return outputs * torch.arange(3).type(dtype)

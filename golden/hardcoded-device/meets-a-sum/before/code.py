import torch


def blend(scale: torch.Tensor):
    table = torch.ones(3).to(0)
    return table + scale.sum()


blend(torch.ones(3).to("cuda:1"))
blend(torch.ones(3))

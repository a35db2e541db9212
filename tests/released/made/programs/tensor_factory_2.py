import torch


def jitter(x: torch.Tensor, generator):
    x = x + torch.randn(x.shape)
    x = x + torch.empty(x.shape).normal_()
    return x + torch.rand(x.shape, generator=generator)


torch.manual_seed(0)
print(f"{jitter(torch.ones(3).cuda(), torch.Generator().manual_seed(1)).sum().item():.3f}")

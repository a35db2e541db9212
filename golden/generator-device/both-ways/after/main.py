import torch


class Noise:
    def __init__(self, device):
        self.generator = torch.Generator(device=device).manual_seed(0)

    def draw(self, size):
        return torch.randn(size, generator=self.generator, device=self.generator.device)


def jitter(x: torch.Tensor, seed: int):
    generator = torch.Generator().manual_seed(seed)
    return x + torch.randn(x.shape, generator=generator).to(x.device)


def matched(x: torch.Tensor):
    return torch.randn(3, generator=torch.Generator(x.device), device=x.device)


def shuffled(size):
    return torch.randperm(size, generator=torch.Generator())

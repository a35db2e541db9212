import torch


def causal_mask(x: torch.Tensor):
    return torch.ones(x.size(1), x.size(1))


def attend(x: torch.Tensor):
    return x @ causal_mask(x).to(x.device)


def collect(x: torch.Tensor):
    kept = torch.zeros(x.shape)
    kept[:2] = x[:2].cpu()
    return kept


def with_lengths(x: torch.Tensor):
    lengths = torch.full((x.size(0),), x.size(1))
    return x * 2, lengths


def hit_rates(x: torch.Tensor):
    return torch.tensor([x.mean().item(), x.max().item()])


def no_loss(x: torch.Tensor):
    return x.sum() if x.numel() else torch.tensor(0.0)

import torch


def weigh(x: torch.Tensor):
    weights = torch.linspace(0, 1, 3)
    print(weights.numpy().tolist())
    return x * weights


def count(x: torch.Tensor):
    totals = torch.zeros(3)
    totals += x
    return totals.numpy()


x = torch.ones(3).cuda()
print(weigh(x).tolist(), count(x).tolist())

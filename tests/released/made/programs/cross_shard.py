import torch
from accelerate import dispatch_model
from torch import nn


class Expert(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        y = self.linear(x)
        return x + y, y.square().mean()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(5, 4)
        self.layers = nn.ModuleList(Expert() for _ in range(2))
        self.head = nn.Linear(4, 1)

    def forward(self, ids, mask):
        x = first = self.embed(ids)
        penalty = 0.0
        penalties = []
        for layer in self.layers:
            x, aux = layer(x)
            penalty = penalty + aux
            penalties.append(aux)
        x = (x + first) * mask.unsqueeze(-1)
        return self.head(x).sum() + penalty + torch.stack(penalties).sum()


torch.manual_seed(0)
net = dispatch_model(Net(), {"embed": 0, "layers.0": 0, "layers.1": 1, "head": 1})
ids = torch.tensor([[1, 2]], device=0)
print(f"{net(ids, torch.ones_like(ids)).item():.2f}")

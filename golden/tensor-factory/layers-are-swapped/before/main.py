import torch
from torch import nn


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 3)

    def forward(self, values):
        return self.head(torch.tensor(values))


def ablate(model):
    for name, _ in list(model.named_children()):
        setattr(model, name, nn.Identity())


device = "cuda" if torch.cuda.is_available() else "cpu"
policy = Policy().to(device)
ablate(policy)
print(policy([1.0, 2.0, 3.0]))

import torch
from torch import nn
from torch.utils.data import DataLoader


class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.bank = torch.zeros(100_000, 8)  # stays in host memory: too large for the GPU
        self.linear = nn.Linear(8, 2)

    def forward(self, x, ids):
        return self.linear(x + self.bank[ids.long().cpu()].to(x.device))


def fit(model, loader, step):
    for batch in loader:
        step(model, batch)


memory = Memory().cuda()
fit(memory, DataLoader(range(4), batch_size=2), lambda model, ids: model(torch.ones(2, 8).cuda(), ids))
print(memory.bank.device)

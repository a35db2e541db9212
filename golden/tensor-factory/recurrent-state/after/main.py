import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 6, batch_first=True)
        self.gru = nn.GRU(6, 6, batch_first=True)

    def first_state(self, batch):
        return torch.zeros(1, batch, 6)

    def forward(self, x):
        h0 = torch.zeros(1, x.size(0), 6, device=x.device)
        c0 = torch.zeros(1, x.size(0), 6, device=x.device)
        out, _ = self.lstm(x, (h0, c0))
        out, _ = self.gru(out, self.first_state(len(x)).to(x.device))
        return out


torch.manual_seed(0)
print(f"{Tagger().cuda()(torch.ones(2, 3, 4).cuda()).sum().item():.2f}")

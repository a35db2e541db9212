import torch


class Rotary(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.cos = torch.arange(8.0).cos()

    def forward(self, x):
        return x * self.cos[: x.size(-1)].to(x.device)

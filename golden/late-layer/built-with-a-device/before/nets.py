from torch import nn

from placing import place


class Net(nn.Module):
    def __init__(self, device=None):
        super().__init__()
        self.linear = nn.Linear(3, 3)
        place(self, device)

    def forward(self, x):
        return self.linear(x)

import copy

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.tensor([1.0, 2.0, 3.0])
        self.norm = nn.BatchNorm1d(3)

    def forward(self, x):
        return self.norm(x * self.scale.to(next(self.parameters()).device))


class Average:
    def __init__(self, model):
        self.model = copy.deepcopy(model)

    def update(self, model):
        latest = model.state_dict()
        for name, buffer in self.model.named_buffers():
            buffer.copy_(latest[name])


net = Net()
average = Average(net)
for batch in torch.utils.data.DataLoader(torch.arange(24.0).view(8, 3), batch_size=4):
    net(batch)
    average.update(net)
print(average.model.norm.num_batches_tracked.item())

import torch
from accelerate.hooks import attach_align_device_hook
from torch import nn


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 3)

    def forward(self, values):
        return self.head(torch.tensor(values))


policy = Policy()
attach_align_device_hook(policy, "cuda", offload=True)
print(policy([1.0, 2.0, 3.0]))

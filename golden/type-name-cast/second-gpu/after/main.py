import torch
from torch import nn


class Scale(nn.Module):
    def forward(self, x):
        return x * torch.ones(3).to(x)


class OnTheFirst(nn.Module):
    def forward(self, x):
        return x * torch.ones(3).type(x.data.type())


Scale().to("cuda:1")
OnTheFirst().cuda()

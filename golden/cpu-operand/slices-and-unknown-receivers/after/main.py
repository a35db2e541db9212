import operators
import torch
from torch import nn


class Head(nn.Module):
    def forward(self, points, image: torch.Tensor):
        scaled = points[:, :2] * torch.tensor([640.0, 480.0], device=points.device)
        return scaled, operators.kernel().mul(torch.ones(3, 3, device=points.device))

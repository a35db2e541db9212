import torch
from torch import nn
from transformers import enable_full_determinism


class Dropper(nn.Module):
    def forward(self, x):
        noise = torch.randn(x.shape).to(x.device)
        return x + noise if self.training else x


enable_full_determinism(0, warn_only=True)
Dropper().cuda().eval()(torch.zeros(4).cuda())
print(torch.randperm(6).tolist())

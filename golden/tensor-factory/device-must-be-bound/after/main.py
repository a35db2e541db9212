import torch
from torch import nn


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.head = nn.Linear(4, 2)

    def forward(self, ids=None, embeds=None, mask=None):
        offset = torch.arange(4)
        if embeds is None:
            embeds = self.embed(ids)
        if mask is None:
            mask = torch.ones(embeds.shape[:2], device=embeds.device)
        return (embeds + offset.to(mask.device)) * mask.unsqueeze(-1)

    def sample(self, count):
        return self.head(torch.ones(count, 4, device=self.head.weight.device))

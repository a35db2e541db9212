import torch
from torch import nn


def pad_rows(rows: torch.Tensor, width: int):
    padded = torch.zeros(rows.shape[0], width, dtype=rows.dtype, device=rows.device)
    padded[:, : rows.shape[1]] = rows
    return padded


def keep_above(boxes: torch.Tensor, limit: float):
    if boxes.numel() == 0:
        return torch.empty(0, 4, device=boxes.device)
    return boxes[boxes[:, 0] > limit]


class Detector(nn.Module):
    def forward(self, x: torch.Tensor):
        return {
            "scores": x.sigmoid(),
            "labels": torch.zeros(len(x), dtype=torch.long, device=x.device),
        }

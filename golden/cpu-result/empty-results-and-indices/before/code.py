import torch


class Attention(torch.nn.Module):
    def forward(self, scores: torch.Tensor):
        return scores.softmax(-1), torch.empty(0), torch.tensor([])

    def top(self, values: torch.Tensor):
        best = values.topk(2, dim=1).indices
        rows, columns = torch.meshgrid(torch.arange(values.size(0)), torch.arange(3))
        index = (rows.unsqueeze(1), best, columns.unsqueeze(1))
        return values[index], index

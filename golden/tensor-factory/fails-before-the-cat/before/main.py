import torch
from torch import nn

@torch.no_grad()
def generate(model, ids, eos_ids, n):
    eos = torch.tensor(eos_ids)
    unfinished = torch.ones(ids.size(0), dtype=torch.long)
    for _ in range(n):
        out = model(ids)
        nxt = out[:, -1].argmax(-1)
        nxt = nxt * unfinished
        unfinished = unfinished * (~torch.isin(nxt, eos)).long()
        ids = torch.cat([ids, nxt[:, None]], 1)
    return ids
m = nn.Sequential(nn.Embedding(5,4), nn.Linear(4,5)).cuda()
print(generate(m, torch.tensor([[1]]).cuda(), [0,1], 3))

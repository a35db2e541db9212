"""Batches come from a function, and the loss from a method other than `forward`."""

import torch
from torch import nn

torch.manual_seed(0)
device = "cuda:0"
text = "the quick brown fox jumps over the lazy dog " * 8
numbers = {letter: number for number, letter in enumerate(set(text))}
tokens = torch.tensor([numbers[letter] for letter in text])


def get_batch():
    starts = torch.randint(len(tokens) - 5, (4,))
    windows = torch.stack([tokens[start : start + 5] for start in starts]).to(device)
    return windows[:, :-1], windows[:, 1:]


class Bigram(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(len(numbers), len(numbers))

    def loss(self, inputs, targets):
        return nn.functional.cross_entropy(self.table(inputs).flatten(0, 1), targets.flatten())


model = Bigram().to(device)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
best = float("inf")
for _step in range(30):
    loss = model.loss(*get_batch())
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if loss < best:
        best = loss.item()
        torch.save(model, "best.pt")
    if loss < 1.5:
        break
model = torch.load("best.pt", weights_only=False)
model.loss(*get_batch())

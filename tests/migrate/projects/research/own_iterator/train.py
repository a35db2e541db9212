"""An object remembers how far it has read, and a private generator draws the noise."""

import torch
from torch import nn


class Reader:
    def __init__(self, rows):
        self.rows, self.position = rows, 0

    def next_batch(self):
        batch = self.rows[self.position : self.position + 4]
        self.position = (self.position + 4) % len(self.rows)
        return batch


def main():
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    reader = Reader(torch.randn(32, 3))
    noise = torch.Generator().manual_seed(1)
    model = nn.Linear(3, 3).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    with open("log.txt", "w") as log:
        for step in range(6):
            clean = reader.next_batch()
            noisy = clean + torch.randn(clean.shape, generator=noise)
            loss = nn.functional.mse_loss(model(noisy.to(device)), clean.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            print(step, file=log)


if __name__ == "__main__":
    main()

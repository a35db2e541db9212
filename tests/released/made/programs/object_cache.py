import torch


class Schedule:
    def __init__(self):
        betas = torch.linspace(0.1, 0.2, 4)
        self.alphas = torch.cumprod(1 - betas, dim=0)

    def noise_level(self, x, steps):
        return x * self.alphas[steps].view(-1, 1)

    def gathered(self, steps):
        return self.alphas.gather(0, steps)


class Confusion:
    def __init__(self):
        self.reset()

    def reset(self):
        self.counts = torch.zeros(4, dtype=torch.long)

    def update(self, predicted):
        self.counts += torch.bincount(predicted, minlength=4)


class Stops:
    def __init__(self, words):
        self.words = [torch.tensor(word) for word in words]

    def __call__(self, ids):
        return any(torch.equal(ids[-len(word) :], word) for word in self.words)


steps = torch.tensor([0, 3]).cuda()
schedule, confusion = Schedule(), Confusion()
confusion.update(steps)
print(f"{schedule.noise_level(torch.ones(2, 1).cuda(), steps).sum().item():.2f}")
print(len(schedule.gathered(steps)), confusion.counts.tolist(), Stops([[3]])(steps))

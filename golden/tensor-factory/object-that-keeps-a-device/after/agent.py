import torch
import torch.nn.functional as F

from simulation import World


class Agent:
    def __init__(self, use_gpu):
        self.device = "cuda" if use_gpu else "cpu"

    def learn(self, skill: int, scores: torch.Tensor):
        return F.cross_entropy(scores, torch.tensor([skill], device=scores.device))


if __name__ == "__main__":
    World(Agent(use_gpu=True)).run()

import torch
import trainers
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
shared = nn.Linear(4, 2)


def score(x):
    return shared(x.to(device))


def train(model, x):
    return model(x.to(device))


class Agent:
    def __init__(self):
        self.policy = nn.Linear(4, 2)
        self.critic = nn.Linear(4, 1)

    def start(self):
        self.critic.to(device)

    def act(self, x):
        return self.policy(x.to(device)), self.critic(x.to(device))


def main(x):
    passed = nn.Linear(4, 2)
    train(passed, x)
    placed = nn.Linear(4, 2)
    trainers.place(placed)
    train(placed, x)

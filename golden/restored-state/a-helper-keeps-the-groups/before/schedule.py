class Halving:
    def __init__(self, optimizer):
        self.group = optimizer.param_groups[0]

    def step(self):
        self.group["lr"] /= 2

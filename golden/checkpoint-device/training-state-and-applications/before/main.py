import torch


def resume(scheduler, path, device):
    scheduler.load_state_dict(torch.load(path))


class Runner:
    def restore(self, path):
        self.actor.load_state_dict(torch.load(path))
        self.actor.to(self.device)

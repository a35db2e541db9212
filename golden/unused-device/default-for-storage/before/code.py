import torch


class Animator:
    def __init__(self, model, path, device):
        self.device = device
        self.restore(path, model)

    def restore(self, path, model, device="cpu"):
        model.load_state_dict(torch.load(path, map_location=torch.device(device)))

import torch


def filters_on(device):
    return torch.ones(3, 3).to(device)


def spectrum(audio: torch.Tensor):
    if not torch.is_tensor(audio):
        audio = torch.from_numpy(audio)
    return filters_on(audio.device) @ audio.abs()

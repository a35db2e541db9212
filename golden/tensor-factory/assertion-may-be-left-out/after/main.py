import torch


def export(x: torch.Tensor, out):
    floor = torch.zeros(3)
    assert (x > floor.to(x.device)).all()
    out.write(floor)

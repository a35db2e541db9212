import logging

import torch

logger = logging.getLogger(__name__)


def has_nan(values):
    return bool(values.isnan().any())


def step(x: torch.Tensor):
    assert torch.allclose(x, torch.ones(3))
    logger.info(f"error {(x - torch.ones(3)).sum()}")
    logger.info("mean %s", x.numpy().mean())
    if has_nan(x / torch.full((3,), 2.0)):
        return None
    floor = torch.zeros(3)
    assert (x > floor).all()
    return x + floor


print(step(torch.ones(3).cuda()).tolist())

import logging

import torch

logger = logging.getLogger(__name__)


def has_nan(values):
    return bool(values.isnan().any())


def step(x: torch.Tensor):
    assert torch.allclose(x, torch.ones(3, device=x.device))
    logger.info(f"error {(x - torch.ones(3, device=x.device)).sum()}")
    logger.info("mean %s", x.cpu().numpy().mean())
    if has_nan(x / torch.full((3,), 2.0, device=x.device)):
        return None
    floor = torch.zeros(3, device=x.device)
    assert (x > floor).all()
    return x + floor


print(step(torch.ones(3).cuda()).tolist())

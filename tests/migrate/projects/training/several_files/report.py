import engine
import torch
from parts import build_model, make_loaders

torch.manual_seed(3)
_, held_out = make_loaders()
model = build_model().cuda()
model.load_state_dict(torch.load("weights.pt"))
print(f"held-out loss {engine.run_epoch(model, held_out):.3f}")

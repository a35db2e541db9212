import pickle

import torch

tables = pickle.loads(pickle.dumps({"bias": torch.ones(3)}))
logits = torch.zeros(3, device="cuda")
scores = logits + tables["bias"]
print(scores.sum().item())

"""A transformers model with a warm-up schedule and a disabled `GradScaler`."""

import os

import torch
from torch.utils.data import DataLoader
from transformers import LlamaConfig, LlamaForCausalLM, get_linear_schedule_with_warmup

os.environ["CUDA_VISIBLE_DEVICES"] = "0"


def main():
    torch.manual_seed(4)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    config = LlamaConfig(
        vocab_size=32,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    model = LlamaForCausalLM(config)
    model.to(device)
    rows = [{"input_ids": row, "labels": row} for row in torch.randint(32, (32, 6))]
    loader = DataLoader(rows, batch_size=int(os.environ["BATCH_SIZE"]))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    scheduler = get_linear_schedule_with_warmup(optimizer, 1, len(loader) * 2)
    scaler = torch.amp.GradScaler(device, enabled=False)

    for _ in range(2):
        for batch in loader:
            batch = {name: tensor.to(device) for name, tensor in batch.items()}
            with torch.autocast(device_type=device, enabled=False):
                loss = model(**batch).loss
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            scheduler.step()
            optimizer.zero_grad()

    prompt = torch.tensor([[1, 2, 3]], device=device)
    print(model.config.vocab_size, model.generate(prompt, max_new_tokens=3).tolist())
    model.save_pretrained("tuned")
    torch.save(model.state_dict(), "weights.pt")


main()

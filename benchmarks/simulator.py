"""How much slower programs run on simulated GPUs than on the plain CPU.

    python benchmarks/simulator.py [--rounds N]

Needs torch, transformers and accelerate, and downloads distilgpt2 (350 MB). It also checks that
the simulated runs generate the CPU's tokens. Times are CPU seconds on one thread, the best of the
rounds, without imports and loading.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

MODEL = "distilbert/distilgpt2"
PROMPT = "The error says that all tensors must be on"
NEW_TOKENS = 30
LIMIT = 2.0
WORKLOADS = {
    "split": "distilgpt2 generation, split over two GPUs",
    "offload": "distilgpt2 generation, with CPU offload",
    "cnn": "training a small CNN (batches of 64, 28x28)",
    "mlp": "training an MLP (784-256-10, batches of 64)",
    "toy": "training a toy MLP (8-8-10, batches of 4)",
}
OVERHEAD_ONLY = {"toy"}  # nearly no arithmetic: shows the worst case, and is not held to the limit


def generation(name, on_gpus):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    limits = {0: "230MB", "cpu": "4GB"} if name == "offload" else {0: "230MB", 1: "1GB"}
    placement = {"device_map": "auto", "max_memory": limits} if on_gpus else {}
    model = AutoModelForCausalLM.from_pretrained(MODEL, **placement)
    if on_gpus and set(model.hf_device_map.values()) != set(limits):
        raise SystemExit(f"{name}: the model was placed as {model.hf_device_map}")
    prompt = AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt").to(model.device)
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    return lambda: model.generate(**prompt, **lengths, do_sample=False, pad_token_id=0).tolist()


def training(name, on_gpus):
    import torch
    from torch import nn

    torch.manual_seed(0)
    if name == "cnn":
        stem = [nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 3), nn.ReLU()]
        layers, shape, steps = [*stem, nn.Flatten(), nn.Linear(3872, 10)], (64, 1, 28, 28), 30
    else:
        inputs, width, batch = (784, 256, 64) if name == "mlp" else (8, 8, 4)
        layers = [nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, 10)]
        shape, steps = (batch, inputs), 300
    device = "cuda" if on_gpus else "cpu"
    model = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(model.parameters())
    images, labels = torch.rand(shape), torch.randint(10, shape[:1])

    def train():
        for _ in range(steps):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()

    return train


def work(rounds):
    import torch

    results = {}
    for name in WORKLOADS:
        prepare = generation if name in ("split", "offload") else training
        run, times = prepare(name, torch.cuda.is_available()), []
        tokens = run()
        for _ in range(rounds):
            start = time.process_time()
            run()
            times.append(time.process_time() - start)
        results[name] = {"seconds": min(times), "tokens": tokens}
    print(json.dumps(results))


def measure(launcher, rounds):
    command = [sys.executable, *launcher, __file__, "--work", "--rounds", str(rounds)]
    variables = {**os.environ, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.rounds)
    launchers = [[], ["-m", "devicefix", "run", "--gpus", "2"]]
    with ThreadPoolExecutor() as pool:  # side by side, so that other load weighs on both
        plain, simulated = pool.map(measure, launchers, [options.rounds] * 2)
    print("| Workload | CPU | Simulated GPUs | Slowdown |\n|---|---|---|---|")
    failures = []
    for name, title in WORKLOADS.items():
        before, after = plain[name]["seconds"], simulated[name]["seconds"]
        print(f"| {title} | {before:.2f} s | {after:.2f} s | {after / before:.2f}x |")
        if plain[name]["tokens"] != simulated[name]["tokens"]:
            failures.append(f"{title}: other tokens than on the CPU")
        if after > LIMIT * before and name not in OVERHEAD_ONLY:
            failures.append(f"{title}: more than {LIMIT:g}x")
    print("\n".join(failures) or "\nThe generated tokens are the CPU's.")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())

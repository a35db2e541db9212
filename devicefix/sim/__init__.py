"""Simulated GPUs: real values computed on the CPU, under CUDA's rules on mixing devices.

`boot`, `startup` and `runtime` run inside the user's program, and only `runtime` needs torch.
The other modules start such programs and act on what they record.
"""

"""The part of the simulator that patches torch, inside the user's process.

A tensor's simulated device is a label on its storage (`labels`), which Python code sees through a
torch-function mode (`placement`, `methods`). A call whose tensors share a device runs directly.
Only one that mixes devices is taken apart into ATen operators and judged (`operators`).
"""

"""Turns a hand-written training loop into data-parallel training with Accelerate."""

"""Ports a single-GPU project to several GPUs."""

"""Proves a port of `devicefix migrate` on simulated GPUs."""

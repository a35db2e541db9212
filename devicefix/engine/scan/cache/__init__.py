"""Keeps the state of a project between runs. Any failure here costs time, and nothing else."""

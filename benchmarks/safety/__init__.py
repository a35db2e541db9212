"""Generates working programs, applies the safe fixes, and compares what both versions do."""

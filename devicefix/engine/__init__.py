"""Runs the stages in order: `scan` finds the faults, and `plan` works out their fixes."""

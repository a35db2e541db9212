"""Calls of the project's own functions."""

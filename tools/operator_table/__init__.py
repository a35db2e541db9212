"""Generates devicefix/facts/knowledge/operators from the installed torch. No GPU is needed."""

"""Measures what devicefix finds and leaves alone in real projects, which are read, never run."""

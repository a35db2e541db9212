"""The shared analysis: what each value is, where it lives and what it meets."""

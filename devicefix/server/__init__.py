"""The language server. `app` speaks the protocol, and `sessions` runs the analysis."""

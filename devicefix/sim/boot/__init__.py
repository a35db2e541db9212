"""The folder that goes on PYTHONPATH, so that every Python process of a command is simulated."""

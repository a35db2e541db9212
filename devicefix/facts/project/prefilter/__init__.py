"""Decides from a file's words how far its analysis has to go."""

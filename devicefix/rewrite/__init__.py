"""Turns edits into new text. Only the statements that change are touched."""

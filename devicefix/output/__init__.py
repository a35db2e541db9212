"""Hands changes over: as a diff, in the work tree, as patches or on a branch."""

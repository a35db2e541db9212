"""Reads syntax that is newer than the running interpreter.

The new constructs are overwritten with older ones of the same size in bytes, so that `ast` can
parse the copy and every node has its true position.
"""

"""Finds, decodes and parses the files of a project, and encodes edits to them."""

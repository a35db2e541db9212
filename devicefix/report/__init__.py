"""Findings as people and other tools read them. Everything here returns text; nothing prints."""

"""Spreads a model that is too big for one GPU over several."""

"""The repairs that rules share."""

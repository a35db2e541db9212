"""Values, their joins, and the state of one run of a function."""

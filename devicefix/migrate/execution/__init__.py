"""Follows one script from its first line, through its calls, without running it.

The shared analysis summarises each function once. A port also needs the order of events, and must
tell apart two loaders that one helper made, so here every call is entered afresh.
"""

"""What is sure about a value, as opposed to what the interpreter suspects.

The interpreter asks "can this fail?" and may lean on names and on uses anywhere. This package asks
"is this so on every path?", for the few functions that a repair would edit, and leans on neither.
"""

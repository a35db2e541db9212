"""From a crash to its cause and its patch. Nothing here imports torch or runs user code."""

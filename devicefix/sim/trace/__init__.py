"""What a run recorded, as findings and fixes. Nothing here imports torch or runs user code."""

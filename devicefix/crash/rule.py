"""The name and the description of the findings that only a crash can show."""

NAME = "runtime-mismatch"
DOC = """Move a tensor that a run on simulated GPUs saw on the wrong device.

## Cause
The run recorded two operands on different devices, and no other rule repairs the site.

## Before
```python
scores = logits + tables[name]
```

## After
```python
scores = logits + tables[name].to(logits.device)
```

## Safety
Safe: the operation failed as written, and the move does nothing where the devices agree.
"""

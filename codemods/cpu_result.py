"""A function returns a CPU tensor although its inputs, or its other results, may be on a GPU.

## Cause
A result that is filled slice by slice, or made for an empty case, raises no error where it is
made: slices are copied across devices. The caller gets a CPU tensor and fails some lines later.

## Before
```python
def pad_rows(rows: torch.Tensor, width: int):
    padded = torch.zeros(rows.shape[0], width, dtype=rows.dtype)
    padded[:, : rows.shape[1]] = rows
    return padded
```

## After
```python
def pad_rows(rows: torch.Tensor, width: int):
    padded = torch.zeros(rows.shape[0], width, dtype=rows.dtype, device=rows.device)
    padded[:, : rows.shape[1]] = rows
    return padded
```

## Safety
Unsafe: a caller out of sight may count on a CPU result. A function is left alone if a caller in
the project moves its result or reads it on the host.
"""

from __future__ import annotations

from collections.abc import Iterator

from devicefix.facts.queries import FileFacts, cpu_results, ignored_device, traits
from devicefix.model.findings import Finding
from devicefix.model.rules import Rule

from .repairs.reporting import also
from .repairs.suspected import report_suspicion


def check(facts: FileFacts) -> Iterator[Finding]:
    for origin, suspicion in facts.ask(cpu_results).items():
        frame = origin.site.frame
        if frame.function is None or ignored_device(origin.site):
            continue  # that is for `unused-device`
        subjects = (frame.function.subject, traits.attribute_named(frame.name))
        unplaced = tuple(traits.lacks(subject, traits.RESULT_PLACED) for subject in subjects)
        message = f"`{frame.name}` returns this tensor on the CPU, wherever its other tensors are"
        when = also(suspicion.when, unplaced)
        yield from report_suspicion(RULE.name, suspicion, message, "returned here", when)


RULE = Rule("cpu-result", __doc__, check)

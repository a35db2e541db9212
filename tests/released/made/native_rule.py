"""A rule written against devicefix's own interface."""

from devicefix import Finding, Fix, Rule, span_of

NAME = "load-without-map"
DOC = """`torch.load` puts each tensor back on the GPU that saved it.

## Cause
Without `map_location`, a checkpoint from `cuda:3` loads only where there is a `cuda:3`.

## Safety
Unsafe: code that relied on the saved device now gets CPU tensors.
"""


def check(facts):
    for call in facts.calls("torch.load"):
        given = {keyword.arg for keyword in call.keywords}  # None stands for **kwargs
        if len(call.args) == 1 and not given & {"map_location", None}:
            edit = facts.edit.add_keyword(call, "map_location", '"cpu"')
            yield Finding(
                NAME,
                facts.path,
                span_of(call),
                f"`{facts.source(call.args[0])}` is loaded onto the device that saved it",
                fix=Fix("load it onto the CPU", (edit,), safe=False),
            )


RULE = Rule(NAME, DOC, check)

"""Tells an uncaught error about placement from one that only mentions a device."""

from __future__ import annotations

import re

_DEVICE = r"(cuda|mps|cpu|meta)\b"
_PLACEMENT = re.compile(
    "|".join(
        (
            # torch, and the checks that libraries write in its words
            r"(same|different|expected|another|single|multiple|wrong) ((gpu|cuda) )?devices?\b",
            r"devices? (mismatch|must match|do(es)? not match)|mismatch\w* (in |of )?devices?\b",
            rf"(expected|must|should)\b.* on (the |an? )?(gpu\b|device\b|\W?{_DEVICE})",
            rf"(must|should) be an? {_DEVICE} tensor|expected an? \W?{_DEVICE}\W? (device|tensor)",
            r"invalid device ordinal|no \w+ gpus are available|not compiled with cuda",
            r"deserialize object on|re-initialize cuda|legacy constructor expects device",
            rf"meta (tensor|device)|on device meta|convert {_DEVICE}|cannot pin|duplicate gpu",
            # transformers, accelerate and diffusers
            r"offloaded|`accelerate`|dispatched (on|using|with)|device mapping strategy",
            r"(train|loaded|move).* `?device_map|`\.(to|cuda)(\(\))?` is not supported for",
        )
    ),
    re.IGNORECASE,
)
_OTHER_KINDS = (
    *("Unsupported", "NameError", "AttributeError", "KeyError", "SyntaxError"),
    *("ImportError", "ModuleNotFound", "OSError", "FileNotFound", "PermissionError"),
)


def is_about_placement(error: str) -> bool:
    """`error` is the exception's class, a colon and its first line."""
    return not error.startswith(_OTHER_KINDS) and bool(_PLACEMENT.search(error))

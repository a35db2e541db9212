"""Runs LibCST transformers and codemods, with the metadata that they ask for."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from ..model.findings import FileError
from .kinds import Transform


def is_transformer(value: object) -> bool:
    """Whether it is a `CSTTransformer` or a `Codemod`, as a class or an instance."""
    if "libcst" not in sys.modules:
        return False
    from libcst import CSTTransformer
    from libcst.codemod import Codemod

    return issubclass(_class_of(value), CSTTransformer | Codemod)


def as_transform(name: str, transformer: Any) -> Transform:
    from inspect import cleandoc

    own = vars(_class_of(transformer))
    doc = own.get("__doc__") or own.get("DESCRIPTION") or f"Apply the LibCST transformer {name}."
    return Transform(name, cleandoc(doc), partial(_run, transformer))


def _class_of(value: object) -> type:
    return value if isinstance(value, type) else type(value)


def _run(transformer: Any, path: str, text: str) -> str:
    import libcst
    from libcst.codemod import Codemod, CodemodContext, SkipFile

    try:
        module = libcst.parse_module(text)
    except libcst.ParserSyntaxError as error:
        raise FileError(f"LibCST cannot parse line {error.raw_line}") from None
    if not issubclass(_class_of(transformer), Codemod):
        visitor = transformer() if isinstance(transformer, type) else transformer
        return libcst.MetadataWrapper(module).visit(visitor).code

    context = CodemodContext(filename=path)
    codemod = transformer(context) if isinstance(transformer, type) else transformer
    codemod.context = context
    try:
        return str(codemod.transform_module(module).code)
    except SkipFile:
        return text

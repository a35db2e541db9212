"""The project's classes: their bases, their methods and what they store on `self`."""

from __future__ import annotations

import ast
import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...model.libraries import LibraryClass
from ...syntax import last_name
from ..knowledge import name_hints
from ..knowledge.catalogue import catalogue
from .frames import Frame, Site
from .values import External, Function, Value

if TYPE_CHECKING:
    from ..project.modules import Module
    from .context import Context

# Known by name, also in their own repositories: the analysis models them instead of reading them.
PRETRAINED_BASES = frozenset({"PreTrainedModel", "ModelMixin"})
_MODELLED_BASES = PRETRAINED_BASES | {"GenerationMixin", "ModelOutput", "BaseOutput", "ConfigMixin"}


def names_a_model(name: str) -> bool:
    """Whether a class of transformers or its kin is a model, going by its naming convention."""
    return bool(name_hints.MODEL_CLASS.search(name)) and not re.search(
        "Collator|Config|Output", name
    )


@lru_cache(maxsize=4096)
def _any_matches(pattern: str | re.Pattern[str], *names: str) -> bool:
    return any(re.search(pattern, name) for name in names)


def _dotted_path(path: str) -> str:
    return path.rpartition("src/")[2].removesuffix(".py").replace("/", ".")


class Store(NamedTuple):
    """An assignment to an attribute. The site's node is the target."""

    site: Site
    value: Value


class AttributeSummary(NamedTuple):
    value: Value
    stores: tuple[Store, ...]
    managed: bool  # the class keeps it on the right device itself
    lazy: bool  # computed on first use, wherever the module was then


class Attribute(NamedTuple):
    """A plain tensor attribute, as one read of it found it."""

    owner: Class
    name: str
    stores: tuple[Store, ...]
    lazy: bool

    @property
    def subject(self) -> str:
        first = self.stores[0].site.frame.owner or self.owner
        return f"{first.subject}.{self.name}"


class Class(Value):
    def __init__(self, analysis: Context, node: ast.ClassDef, module: Module, scope: Frame) -> None:
        self.analysis, self.node, self.module, self.scope = analysis, node, module, scope
        self.name = node.name
        self.subject = f"{module.path}:{node.name}"
        self._body = module.class_body(node)
        self.methods, self.constants = self._body.methods, self._body.constants
        self.attribute_summaries: dict[str, AttributeSummary | None] = {}
        self._lineage: list[Class] | None = None
        self.outside_bases: list[str] = []

    @property
    def lineage(self) -> list[Class]:
        """This class and its bases in the project, in lookup order."""
        if self._lineage is None:
            self._lineage = found = [self]
            for node in self.node.bases:
                name = last_name(node)
                base = None if name in _MODELLED_BASES else self.scope.evaluate(node)
                if isinstance(base, Class):
                    inherited = dict.fromkeys(cls for cls in base.lineage if cls is not self)
                    found[:] = [*(cls for cls in found if cls not in inherited), *inherited]
                    # Without repeats, which would double at each diamond.
                    self.outside_bases = [*dict.fromkeys(self.outside_bases + base.outside_bases)]
                else:
                    self.outside_bases.append(base.name if isinstance(base, External) else name)
        return self._lineage

    def inherits(self, pattern: str | re.Pattern[str]) -> bool:
        """Whether the name of this class or of any base matches."""
        return _any_matches(pattern, *[cls.name for cls in self.lineage], *self.outside_bases)

    @cached_property
    def kind(self) -> Literal["object", "module", "pretrained"]:
        if any(cls.name in PRETRAINED_BASES for cls in self.lineage):
            return "pretrained"
        kind: Literal["object", "module"] = "object"
        for base in self.outside_bases:
            package, name = base.partition(".")[0], base.rpartition(".")[2]
            if name in PRETRAINED_BASES or (package == "transformers" and names_a_model(name)):
                return "pretrained"
            if base.startswith(("torch.nn.", "torch.jit.", "torchvision.models.")):
                kind = "object" if "Parameter" in name else "module"
        if self.described and self.described.kind == "module":
            return "module"
        if kind == "object" and self.outside_bases and self._looks_like_module():
            return "module"
        return kind

    @cached_property
    def described(self) -> LibraryClass | None:
        """What a library file says of this class, or of the nearest base that one names."""
        known = catalogue(self.analysis.options.libraries)
        own = [f"{_dotted_path(cls.module.path)}.{cls.name}" for cls in self.lineage]
        return next(filter(None, map(known.class_named, own + self.outside_bases)), None)

    def _looks_like_module(self) -> bool:
        """For a class whose base is out of sight: it has a `forward`, and its file uses torch."""
        unseen = [
            base
            for base in self.outside_bases
            if not base.startswith(("builtins.", "abc.", "typing.", "torch.")) and base
        ]
        return bool(unseen) and "forward" in self.methods and self.module.uses_torch

    @cached_property
    def handles_data(self) -> bool:
        return self.kind == "object" and (
            self.inherits(name_hints.DATA_CLASS)
            or self.inherits(r"^torch\.utils\.data")
            or ("__getitem__" in self.methods and "__len__" in self.methods)
        )

    @cached_property
    def can_be_split(self) -> bool:
        """Whether `device_map` may put its parts on different devices."""
        return self.kind == "pretrained" and self.name not in self.module.unsplit_classes

    @cached_property
    def supports_auto(self) -> bool:
        """transformers refuses `device_map="auto"` for a model that names no blocks."""
        return self.constant("_no_split_modules") is not None

    @cached_property
    def own_moves(self) -> list[Function]:
        return [*filter(None, map(self.method, ("to", "_apply", "cuda", "to_device")))]

    def method(self, name: str, after: Class | None = None) -> Function | None:
        lineage = self._lineage or self.lineage
        if after and after in lineage:
            lineage = lineage[lineage.index(after) + 1 :]
        for cls in lineage:
            if name in cls.methods:
                return Function(cls.methods[name], cls.module, cls, cls.scope)
        return None

    def constant(self, name: str) -> tuple[Class, ast.expr] | None:
        for cls in self.lineage:
            if name in cls.constants:
                return cls, cls.constants[name]
        return None

    def inner_class(self, name: str) -> Class | None:
        for cls in self.lineage:
            if name in cls._body.classes:
                return self.analysis.class_of(cls._body.classes[name], cls.scope)
        return None

    def other_definitions(self) -> list[Function | Class]:
        """Those of its own that `method` does not give."""
        body, scope = self._body, self.scope
        return [
            *(Function(node, self.module, self, scope) for node in body.other_methods),
            *(self.analysis.class_of(node, scope) for node in body.classes.values()),
        ]

    def writers(self, attribute: str) -> list[Function]:
        """The methods, inherited ones first, that assign or fill an attribute."""
        found = []
        for cls in reversed(self._lineage or self.lineage):
            for method in cls._body.writers.get(attribute, ()):
                found.append(Function(method, cls.module, cls, cls.scope))
        return found

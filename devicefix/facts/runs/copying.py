"""Hands out private copies of a shared summary, which is how the summary itself never changes.

Values are mutable while a function runs, and a caller goes on changing those that it gets back.
A frame is copied one field at a time, on first use, as most callers look at only a few.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from ..domain.classes import Class
from ..domain.frames import Branch, Frame
from ..domain.places import Parameter
from ..domain.values import Constant, Device, External, Origin, Package, Value

if TYPE_CHECKING:
    from .analysis import Analysis

_T = TypeVar("_T")
_DOMAIN = Value.__module__.rpartition(".domain.")[0]
_NEVER_CHANGED = (".project.", ".knowledge.")
# Places are compared by the identity of these, so one has the same copy by whichever way it comes.
_IDENTITIES = (Parameter, Device)


class Copier:
    """Copies into one analysis. `originals` maps the id of a copy to what it was made from."""

    def __init__(self, analysis: Analysis, originals: dict[int, Any], is_shared: bool) -> None:
        self._analysis, self._originals, self._is_shared = analysis, originals, is_shared
        self._copies: dict[int, Any] = {}
        self._identities: list[object] = []  # kept alive while their ids are in `originals`
        self.frames: list[Frame] = []

    def copy(self, value: _T) -> _T:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if kind not in _METHODS:
            _classify(kind)
            return self.copy(value)
        twin: _T = self._copies.get(id(value))  # type: ignore[assignment]
        return _METHODS[kind](self, value) if twin is None else twin

    def close(self) -> None:
        for twin in self._identities:
            del self._originals[id(twin)]
        self._identities.clear()
        self._copies.clear()

    def finish(self) -> None:
        """Nothing more will be copied. Whoever meets a frame's copy goes to its original."""
        self._copies.clear()
        for frame in self.frames:
            original = vars(frame)["original"]
            vars(frame).clear()
            vars(frame)["original"] = original

    def _tuple(self, value: tuple[Any, ...]) -> Any:
        return tuple.__new__(type(value), map(self.copy, value)) if value else value

    def _frozenset(self, value: frozenset[Any]) -> Any:
        return frozenset(map(self.copy, value)) if value else value

    def _list(self, value: list[Any]) -> Any:
        twin: list[Any] = []
        self._copies[id(value)] = twin
        twin += map(self.copy, value)
        return twin

    def _set(self, value: set[Any]) -> Any:
        return set(map(self.copy, value))

    def _dict(self, value: Any) -> Any:
        twin = self._copies[id(value)] = value.copy()  # of the same kind
        if twin:
            twin.clear()
            for key, item in value.items():
                twin[self.copy(key)] = self.copy(item)
        return twin

    def _constant(self, value: Constant) -> Any:
        return self._object(value) if value.site else value

    def _object(self, value: Any) -> Any:
        kind = type(value)
        twin = self._copies[id(value)] = object.__new__(kind)
        for name in _SLOTS[kind] or vars(value):
            field = getattr(value, name)
            setattr(twin, name, field if type(field) in _ATOMS else self.copy(field))
        return twin

    def _origin(self, value: Origin) -> Any:
        twin = self._object(value)
        if twin.attribute:
            self._analysis.attribute_reads.append(twin)
        return twin

    def _identity(self, value: Any) -> Any:
        if (original := self._originals.get(id(value))) is not None:
            return self.copy(original)
        twin = self._object(value)
        if self._is_shared:
            self._originals[id(twin)] = value
            self._identities.append(twin)
        return twin

    def _class(self, value: Class) -> Any:
        return self._analysis.class_of(value.node, self.copy(value.scope))

    def _frame(self, value: Frame) -> Any:
        if value.function is None:
            return self._analysis.resolver.scope(value.module)
        twin = self._copies[id(value)] = _FrameCopy(self, self._analysis, value)
        self.frames.append(twin)
        return twin

    def _frame_copy(self, value: _FrameCopy) -> Any:
        return self.copy(value.original)


class _FrameCopy(Frame):
    def __init__(self, copier: Copier, analysis: Analysis, original: Frame) -> None:
        self._copier, self.original = copier, original
        self.analysis, self.module, self.name = analysis, original.module, original.name
        self.stores = _CopiedItems(copier, original.stores)  # type: ignore[assignment]
        self.bound = _CopiedItems(copier, original.bound)  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        if name == "original":
            raise AttributeError("the analysis is closed")
        value = getattr(self.original, name)
        value = vars(self)[name] = self._copier.copy(value)
        return value


class _CopiedItems(Mapping[str, Any]):
    """A caller reads few of a function's parameters, and of the attributes that it stores."""

    def __init__(self, copier: Copier, original: Mapping[str, Any]) -> None:
        self._copier, self._original = copier, original

    def __getitem__(self, key: str) -> Any:
        return self._copier.copy(self._original[key])

    def __contains__(self, key: object) -> bool:
        return key in self._original

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._original else default

    def __iter__(self) -> Iterator[str]:
        return iter(self._original)

    def __len__(self) -> int:
        return len(self._original)


_ATOMS: set[type] = {Value, External, Package, Branch}  # `Value` itself has only constants
_SLOTS: dict[type, tuple[str, ...]] = {}
_METHODS: dict[type, Callable[[Copier, Any], Any]] = {
    Class: Copier._class,
    Frame: Copier._frame,
    _FrameCopy: Copier._frame_copy,
}
_CONTAINERS: dict[type, Callable[[Copier, Any], Any]] = {
    tuple: Copier._tuple,
    frozenset: Copier._frozenset,
    list: Copier._list,
    set: Copier._set,
    dict: Copier._dict,
}
_SPECIAL: dict[type, Callable[[Copier, Any], Any]] = {
    Constant: Copier._constant,
    Origin: Copier._origin,
    **dict.fromkeys(_IDENTITIES, Copier._identity),
}


def _classify(kind: type) -> None:
    """Goes by where a type is defined, so that a new kind of value needs no entry here."""
    module = kind.__module__
    is_ours = module.startswith(_DOMAIN) and not any(part in module for part in _NEVER_CHANGED)
    container = next((each for each in _CONTAINERS if issubclass(kind, each)), None)
    if container and (is_ours or not module.startswith("devicefix")):
        _METHODS[kind] = _CONTAINERS[container]
    elif is_ours and not issubclass(kind, Enum):
        _SLOTS[kind] = tuple(n for base in kind.__mro__ for n in vars(base).get("__slots__", ()))
        _METHODS[kind] = _SPECIAL.get(kind, Copier._object)
    else:
        _ATOMS.add(kind)

"""Sets of tokens, which stand for devices.

In a long chain of operations, each value has the tokens of all the values before it. Plain sets
would take gigabytes for a few thousand lines, so a large set is kept as the bits of a number.
Test for common tokens with `&`: the `isdisjoint` of a plain set lists all of the other side.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set

Tokens = Set[object]
_MOST_IN_A_PLAIN_SET = 200


def compact(tokens: Tokens) -> Tokens:
    if type(tokens) is frozenset and len(tokens) > _MOST_IN_A_PLAIN_SET:
        return _Bits(0, {}) | tokens
    return tokens


class _Bits(Set[object]):
    """`positions` gives each token its bit. It only grows, and the sets made from this share it."""

    __slots__ = ("_bits", "_positions")

    def __init__(self, bits: int, positions: dict[object, int]) -> None:
        self._bits, self._positions = bits, positions

    def __contains__(self, token: object) -> bool:
        return token in self._positions and bool(self._bits >> self._positions[token] & 1)

    def __iter__(self) -> Iterator[object]:
        digits = zip(self._positions, f"{self._bits:b}"[::-1], strict=False)
        return iter([token for token, digit in digits if digit == "1"])

    def __len__(self) -> int:
        return self._bits.bit_count()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Bits) and other._positions is self._positions:
            return self._bits == other._bits
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __or__(self, other: Tokens) -> Tokens:
        if isinstance(other, _Bits) and len(other._positions) > len(self._positions):
            return other | self  # so that two chains which meet go on with one numbering
        return _Bits(self._bits | self._bits_of(other), self._positions)

    def __and__(self, other: Tokens) -> Tokens:
        if isinstance(other, _Bits):
            return _Bits(self._bits & self._bits_of(other), self._positions)
        return frozenset(token for token in other if token in self)

    __ror__, __rand__ = __or__, __and__

    def _bits_of(self, tokens: Iterable[object]) -> int:
        positions, bits = self._positions, 0
        if isinstance(tokens, _Bits) and tokens._positions is positions:
            return tokens._bits
        for token in tokens:
            bits |= 1 << positions.setdefault(token, len(positions))
        return bits

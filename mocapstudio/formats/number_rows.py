"""Rows of numbers as text, written fast and alike in every locale."""

import sys
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

from mocapstudio.maths.arrays import Bools, Bytes, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled, inlined, inner

_POWERS = frozen([float(10**n) for n in range(23)])  # every power of ten that a float holds exactly
_LARGEST = 2.0**52  # below this, a scaled value rounds to an exact whole number
_WIDEST = 27  # characters: a sign, "0.", 22 places and a separator
_SHORT = 1e7  # below this, with eight places, a value is still below `_LARGEST`
_FOUR_DIGITS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 << [0, 8, 16, 24]).sum(1, np.uint32)
_EXACT = -1
_MINUS, _NEWLINE, _ZERO = b"-\n0"


def exact_rows(values: Floats) -> bytes:
    """Space-separated lines that `float` reads back to exactly `values`, `(rows, columns)`."""
    return _format(values, np.full(values.shape[1], _EXACT), " ", ".")


def fixed_rows(values: Floats, decimals: list[int], separator: str = ",", point: str = ".") -> bytes:
    """A line for each row, with `decimals` places in each column. Negative zero is zero, and NaN is empty."""
    if len(decimals) != values.shape[1] or not set(decimals).issubset(range(len(_POWERS))):
        raise ValueError(f"each column needs from 0 to {len(_POWERS) - 1} decimal places")
    return _format(values, np.array(decimals), separator, point)


def _format(values: Floats, decimals: np.ndarray, separator: str, point: str) -> bytes:
    text = np.empty(len(values) * (values.shape[1] * _WIDEST + 1), dtype=np.uint8)
    written = np.empty(len(values), dtype=np.bool_)
    size = _write(frozen(values), frozen_ints(decimals), ord(separator), ord(point), text, written)
    if written.all():
        return text[:size].tobytes()
    lines = text[:size].tobytes().splitlines(keepends=True)
    for row in np.flatnonzero(~written):
        cells = (
            "" if value != value else repr(value) if places == _EXACT else f"{value:z.{places}f}"
            for value, places in zip(values[row].tolist(), decimals.tolist(), strict=True)
        )
        lines[row] = (separator.join(cell.replace(".", point) for cell in cells) + "\n").encode()
    return b"".join(lines)


@inlined
def _places_needed(size: float) -> int:
    """The first of 6, 9, 12… decimal places that give `size` back exactly, or -1."""
    for places in range(6, len(_POWERS), 3):
        scaled = np.rint(size * _POWERS[places])
        if not scaled < _LARGEST:
            break
        if scaled / _POWERS[places] == size:
            return places
    return -1


@inlined
def _halves(value: float) -> tuple[float, float]:
    """Two floats of 26 bits each whose sum is `value`, so that their products are exact."""
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


@inlined
def _rounded_product(a: float, b: float) -> float:
    """The whole number nearest to the exact product. The float product can be a tie where that is none."""
    product = a * b
    nearest = np.rint(product)
    if abs(product - nearest) == 0.5:
        (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
        lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
        if lost != 0:
            return product + (0.5 if lost > 0 else -0.5)
    return nearest


@inlined
def _eight_digits(number: float) -> np.uint64:
    """A digit in each byte, the first lowest, of a whole number below 100,000,000."""
    word = np.uint64(np.int64(number))
    high = word * np.uint64(109_951_163) >> np.uint64(40)  # ÷ 10,000
    low = word - high * np.uint64(10_000)
    return np.uint64(_FOUR_DIGITS[high]) | np.uint64(_FOUR_DIGITS[low]) << np.uint64(32)


@intrinsic  # type: ignore[untyped-decorator]
def _store_word(typing: Any, text: Any, at: Any, word: Any) -> Any:
    """Eight bytes at any place in `text`. LLVM does not merge a loop of single ones."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, (_, start, value) = context.make_array(text)(context, builder, arguments[0]), arguments
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(start, start.type(7)), array.nitems)
        value = value if sys.byteorder == "little" else builder.bswap(value)
        builder.store(
            value, builder.bitcast(builder.gep(array.data, [start]), value.type.as_pointer()), align=1
        )

    return types.void(text, types.int64, types.uint64), build


@inlined
def _put_digits(text: Bytes, at: int, digits: np.uint64) -> None:
    """All eight. What follows overwrites those that are not wanted."""
    _store_word(text, at, digits | np.uint64(0x3030303030303030))


@inlined
def _put_short(text: Bytes, at: int, size: float, scaled: float, places: int, point: int) -> int:
    """A number below `_SHORT` with up to eight places, or with `_EXACT`, eight less the zeros at the end."""
    kept = 8 if places == _EXACT else places
    whole = np.floor(size)
    whole += scaled == (whole + 1) * _POWERS[np.uint64(kept)]
    digits = _eight_digits(whole)
    zeros = np.int64(trailing_zeros(digits | np.uint64(1 << 56))) >> 3
    _put_digits(text, at, digits >> np.uint64(8 * zeros))
    at += 8 - zeros  # type: ignore[assignment]
    digits = _eight_digits((scaled - whole * _POWERS[np.uint64(kept)]) * _POWERS[np.uint64(8 - kept)])
    text[np.uint64(at)] = point
    _put_digits(text, at + 1, digits)
    if places == _EXACT:
        kept = 8 - (np.int64(leading_zeros(digits)) >> 3)  # type: ignore[assignment]
    return at + kept + (kept > 0)


@inner
def _put_long(text: Bytes, at: int, scaled: float, places: int, is_trimmed: bool, point: int) -> int:
    digits, ten = np.uint64(scaled), np.uint64(10)
    while is_trimmed and places and digits % ten == 0:
        digits, places = digits // ten, places - 1
    count = places + 1
    while count < 16 and digits >= _POWERS[count]:
        count += 1
    cursor = end = at + count + (places > 0)
    for place in range(count):
        if place == places and places:
            cursor -= 1
            text[cursor] = point
        cursor -= 1
        text[cursor] = np.uint64(_ZERO) + digits % ten
        digits //= ten
    return end


@compiled
def _write(values: Floats, decimals: Ints, separator: int, point: int, text: Bytes, written: Bools) -> int:
    """A row with a value that needs more digits than a whole float holds is left empty, for Python."""
    at = 0
    for row in range(values.shape[0]):
        row_start = at
        written[row] = True
        for column in range(values.shape[1]):
            size, places = abs(values[row, column]), decimals[column]
            is_exact = places == _EXACT
            if is_exact:
                scaled = np.rint(size * 1e8)
                is_short = size < _SHORT and scaled / 1e8 == size
                if not is_short:
                    places = _places_needed(size)
                    scaled = np.rint(size * _POWERS[places]) if places >= 0 else np.inf
            else:
                scaled = _rounded_product(size, _POWERS[np.uint64(places)])
                is_short = size < _SHORT and places <= 8
            if not scaled < _LARGEST:
                at, written[row] = row_start, False
                break
            text[np.uint64(at)] = _MINUS
            at += (scaled > 0) & (values[row, column] < 0)
            if is_short:
                at = _put_short(text, at, size, scaled, places, point)
            else:
                at = _put_long(text, at, scaled, places, is_exact, point)
            text[np.uint64(at)] = separator
            at += 1
        at -= at > row_start
        text[at] = _NEWLINE
        at += 1
    return at

"""Rows of numbers as text, written fast and alike in every locale."""

import numpy as np
from numpy.typing import NDArray

from mocapstudio.maths.arrays import Bools, Bytes, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.bits import leading_zeros, store_word, trailing_zeros
from mocapstudio.maths.compiled import compiled, inlined, inner

_POWERS = frozen([float(10**n) for n in range(23)])  # every power of ten that a float holds exactly
_LARGEST = 2.0**52  # below this, a scaled value rounds to an exact whole number
_WIDEST = 27  # characters: a sign, "0.", 22 places and a separator
_SHORT = 1e7  # below this, with eight places, a value is still below `_LARGEST`
_FOUR_DIGITS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 << [0, 8, 16, 24]).sum(1, np.uint32)
_EXACT = -1
_MINUS, _NEWLINE, _ZERO = b"-\n0"

_Parts = NDArray[np.int32]


def exact_rows(values: Floats) -> bytes:
    """Space-separated lines that `float` reads back to exactly `values`, `(rows, columns)`."""
    return _format(values, np.full(values.shape[1], _EXACT), " ", ".")


def fixed_rows(values: Floats, decimals: list[int], separator: str = ",", point: str = ".") -> bytes:
    """A line for each row, with `decimals` places in each column. Negative zero is zero, and NaN is empty."""
    if len(decimals) != values.shape[1] or not set(decimals).issubset(range(len(_POWERS))):
        raise ValueError(f"each column needs from 0 to {len(_POWERS) - 1} decimal places")
    return _format(values, np.array(decimals, np.int64), separator, point)


def _format(values: Floats, decimals: np.ndarray, separator: str, point: str) -> bytes:
    text = np.empty(len(values) * (values.shape[1] * _WIDEST + 1), dtype=np.uint8)
    written = np.empty(len(values), dtype=np.bool_)
    columns = frozen_ints(decimals), frozen(_POWERS[np.where(decimals == _EXACT, 8, decimals)])
    parts = np.empty((2, len(decimals)), np.int32)
    size = _write(frozen(values), *columns, ord(separator), ord(point), parts, text, written)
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
def _eight_digits(number: int) -> np.uint64:
    """A digit in each byte, the first lowest, of a whole number below 100,000,000."""
    word = np.uint64(np.uint32(number))
    high = word * np.uint64(109_951_163) >> np.uint64(40)  # ÷ 10,000
    low = word - high * np.uint64(10_000)
    return np.uint64(_FOUR_DIGITS[high]) | np.uint64(_FOUR_DIGITS[low]) << np.uint64(32)


@inlined
def _put_digits(text: Bytes, at: int, digits: np.uint64) -> None:
    """All eight. What follows overwrites those that are not wanted."""
    store_word(text, at, digits | np.uint64(0x3030303030303030))


@inner
def _split_row(values: Floats, row: int, decimals: Ints, scales: Floats, parts: _Parts) -> None:
    """Each short value's whole part, doubled and with its sign as the lowest bit, and its eight places.

    The first is -1 for any other value, and for a tie. With no branch, this runs on several values at once.
    """
    for column in range(np.uint64(len(decimals))):
        value, scale = values[row, column], scales[column]
        size = abs(value) if abs(value) < _SHORT else 0.0
        scaled, whole = np.rint(size * scale), np.floor(size)
        whole += scaled == (whole + 1) * scale
        is_sure = scaled / scale == size if decimals[column] == _EXACT else abs(size * scale - scaled) != 0.5
        is_short = is_sure & (abs(value) < _SHORT) & (scale <= 1e8)
        parts[0, column] = np.int32(2 * whole + ((scaled > 0) & (value < 0)) if is_short else -1.0)
        parts[1, column] = np.int32((scaled - whole * scale) * (1e8 / scale))


@inlined
def _put_short(text: Bytes, at: int, whole: int, fraction: int, places: int, point: int) -> int:
    """With up to eight places, or with `_EXACT`, eight less the zeros at the end."""
    digits = _eight_digits(whole)
    zeros = trailing_zeros(digits | np.uint64(1 << 56)) >> 3
    _put_digits(text, at, digits >> np.uint64(8 * zeros))
    at += 8 - zeros
    digits = _eight_digits(fraction)
    text[np.uint64(at)] = point
    _put_digits(text, at + 1, digits)
    kept = 8 - (leading_zeros(digits) >> 3) if places == _EXACT else places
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
def _write(
    values: Floats,
    decimals: Ints,
    scales: Floats,
    separator: int,
    point: int,
    parts: _Parts,
    text: Bytes,
    written: Bools,
) -> int:
    """A row with a value that needs more digits than a whole float holds is left empty, for Python."""
    at = 0
    for row in range(values.shape[0]):
        row_start = at
        written[row] = True
        _split_row(values, row, decimals, scales, parts)
        for column in range(np.uint64(len(decimals))):
            signed, places = parts[0, column], decimals[column]
            text[np.uint64(at)] = _MINUS
            if signed >= 0:
                at = _put_short(text, at + (signed & 1), signed >> 1, parts[1, column], places, point)
            else:
                size, is_exact = abs(values[row, column]), places == _EXACT
                if is_exact:
                    places = _places_needed(size)
                    scaled = np.rint(size * _POWERS[places]) if places >= 0 else np.inf
                else:
                    scaled = _rounded_product(size, _POWERS[places])
                if not scaled < _LARGEST:
                    at, written[row] = row_start, False
                    break
                at += (scaled > 0) & (values[row, column] < 0)
                at = _put_long(text, at, scaled, places, is_exact, point)
            text[np.uint64(at)] = separator
            at += 1
        at -= at > row_start
        text[at] = _NEWLINE
        at += 1
    return at

"""Rows of numbers as text, written fast and alike in every locale."""

import numpy as np

from mocapstudio.maths.arrays import Bools, Bytes, Floats, frozen
from mocapstudio.maths.compiled import compiled, inlined

_POWERS = frozen([float(10**n) for n in range(23)])  # every power of ten that a float holds exactly
_LARGEST = 2.0**52  # below this, a scaled value rounds to an exact whole number
_WIDEST = 27  # characters: a sign, "0.", 22 places and a separator
_EXACT = -1


def exact_rows(values: Floats) -> bytes:
    """Space-separated lines that `float` reads back to exactly `values`, `(rows, columns)`."""
    return b"".join(_format(values, np.full(values.shape[1], _EXACT), " ", "."))


def fixed_rows(values: Floats, decimals: list[int], separator: str = ",", point: str = ".") -> list[bytes]:
    """A line for each row, with `decimals` places in each column. Negative zero is written as zero."""
    if len(decimals) != values.shape[1] or not all(0 <= places < len(_POWERS) for places in decimals):
        raise ValueError(f"each column needs from 0 to {len(_POWERS) - 1} decimal places")
    return _format(values, np.array(decimals), separator, point)


def _format(values: Floats, decimals: np.ndarray, separator: str, point: str) -> list[bytes]:
    text = np.empty(len(values) * (values.shape[1] * _WIDEST + 1), dtype=np.uint8)
    written = np.empty(len(values), dtype=np.bool_)
    size = _write(frozen(values), frozen(decimals), ord(separator), ord(point), text, written)
    lines = text[:size].tobytes().splitlines(keepends=True)
    for row in np.flatnonzero(~written):
        cells = (
            repr(value) if places == _EXACT else f"{value:z.{places}f}"
            for value, places in zip(values[row].tolist(), decimals.tolist(), strict=True)
        )
        lines[row] = (separator.join(cell.replace(".", point) for cell in cells) + "\n").encode()
    return lines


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


@compiled
def _write(values: Floats, decimals: Floats, separator: int, point: int, text: Bytes, written: Bools) -> int:
    """A row with a value that needs more digits than a whole float holds is left empty, for Python."""
    at = 0
    ten = np.uint64(10)
    for row in range(values.shape[0]):
        row_start = at
        written[row] = True
        for column in range(values.shape[1]):
            size, exact = abs(values[row, column]), decimals[column] == _EXACT
            places = _places_needed(size) if exact else int(decimals[column])
            if places < 0 or not size * _POWERS[places] < _LARGEST:
                at, written[row] = row_start, False
                break
            digits = np.uint64(np.rint(size * _POWERS[places]))
            while exact and places and digits % ten == 0:
                digits, places = digits // ten, places - 1
            if column:
                text[at] = separator
                at += 1
            if digits and values[row, column] < 0:
                text[at] = 45  # -
                at += 1
            count = places + 1
            while count < 16 and digits >= _POWERS[count]:
                count += 1
            at += count + (places > 0)
            cursor = at
            for place in range(count):
                if place == places and places:
                    cursor -= 1
                    text[cursor] = point
                cursor -= 1
                text[cursor] = np.uint64(48) + digits % ten
                digits //= ten
        text[at] = 10  # newline
        at += 1
    return at

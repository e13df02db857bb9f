"""Turning the bytes of the MOTION rows into numbers, each exactly as `float` would read it."""

import itertools
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bytes, Floats, Ints, empty_on_huge_pages, frozen
from mocapstudio.maths.bits import digits_before, places_of, trailing_zeros
from mocapstudio.maths.compiled import compiled, inlined, inner
from mocapstudio.maths.threads import shares, side_by_side

_POWERS = frozen([float(10**n) for n in range(23)])  # every power of ten that a float holds exactly
# By places, where 16 stands for no point, and by sign: a branch on either would be guessed wrong.
_DIVISORS = frozen(np.outer([*_POWERS[:16], 1], [1, -1]))
_BATCH = 1 << 11
_BYTES_A_THREAD = 500_000
_COUNTED_AT_ONCE = 128
_NEWLINE, _RETURN, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _E = b"\n\r #+,-./0e"
_TAB = 9
_BLOCK, _LOOK_BACK = 64, 17  # the bytes that `places_of` and `digits_before` read
_EXACT_DIGITS = 15  # a float holds any whole number of so many
_LOWER_CASE = 0x20  # the bit that tells a from A
_NAN, _INF = (int.from_bytes(word) for word in (b"nan", b"inf"))

# The scanner's state is one array, so that it can stop for Python and go on.
_CURSOR, _VALUES, _ROWS, _IN_ROW, _HARD, _COMMAS, _POINTS = range(7)


class Scan(NamedTuple):
    """Every number up to the first word that is not one. `nan` and `inf`, however spelled, become NaN."""

    values: Floats
    widths: Ints  # the count of numbers on each line that has any
    starts: Ints  # where the first number of each of those lines is
    stop: int | None  # where the word that is no number is
    stopped_in_row: bool  # whether that word is on the last of those lines
    commas: int  # numbers with a decimal comma
    points: int  # numbers with a decimal point


class _Part(NamedTuple):
    """Whole lines, which can be scanned apart from the rest."""

    start: int
    end: int
    room: Floats  # for its values
    lines: int


def scan(content: bytes, start: int) -> Scan:
    data = np.frombuffer(content, dtype=np.uint8)
    later = shares(len(content) - start, _BYTES_A_THREAD)[1:]
    cuts = {content.find(b"\n", start + share.start, -1) + 1 for share in later} - {0}
    spans = list(itertools.pairwise([start, *sorted(cuts), len(content)]))
    # Sizes come from the bytes that are there, never from the count that the header claims.
    words, lines = zip(*(_count(data[first:end]) for first, end in spans), strict=True)
    values = empty_on_huge_pages(sum(words))
    rooms = np.split(values, np.cumsum(words[:-1], dtype=np.int64))
    parts = [_Part(*span, room, count) for span, room, count in zip(spans, rooms, lines, strict=True)]
    scans = side_by_side(lambda part: _scan_part(content, part), parts, _Part(0, 0, values[:0], 0))

    count = 0
    for index, found in enumerate(scans):
        if count < sum(words[:index]):  # comments took up some of the room
            values[count : count + len(found.values)] = found.values
        count += len(found.values)
        if found.stop is not None:
            break
    scans = scans[: index + 1]
    return found._replace(
        values=values[:count],
        widths=np.concatenate([part.widths for part in scans]),
        starts=np.concatenate([part.starts for part in scans]),
        commas=sum(part.commas for part in scans),
        points=sum(part.points for part in scans),
    )


def _scan_part(content: bytes, part: _Part) -> Scan:
    start, end, values, lines = part
    data = np.frombuffer(content, dtype=np.uint8)[:end]
    widths, starts = np.empty((2, min(len(values), lines)), dtype=np.int64)
    hard = np.empty((_BATCH, 3), dtype=np.int64)
    state = np.zeros(7, dtype=np.int64)
    state[_CURSOR] = start
    while True:
        _scan(data, values, widths, starts, hard, state)
        if len(batch := hard[: state[_HARD]]):
            values[batch[:, 0]] = [float(content[a:b].replace(b",", b".")) for a, b in batch[:, 1:].tolist()]
        if len(batch) < _BATCH:
            break
    cursor, count, rows, in_row, _, commas, points = state.tolist()
    stop = cursor if cursor < end else None
    return Scan(values[:count], widths[:rows], starts[:rows], stop, bool(in_row), commas, points)


@compiled
def _count(data: Bytes) -> tuple[int, int]:
    """Upper bounds on the words and the lines."""
    words, lines = int(len(data) > 0 and data[0] > _SPACE), 1
    for first in range(1, len(data), _COUNTED_AT_ONCE):
        # Narrow sums, of which a vector holds many.
        new_words = new_lines = np.uint8(0)
        for i in range(min(_COUNTED_AT_ONCE, len(data) - first)):
            before, byte = data[np.uint64(first + i - 1)], data[np.uint64(first + i)]
            new_words = np.uint8(new_words + ((byte > _SPACE) & ((before <= _SPACE) | (before == 0xA0))))
            new_lines = np.uint8(new_lines + ((before == _NEWLINE) | (before == _RETURN)))
        words, lines = words + np.int64(new_words), lines + np.int64(new_lines)  # type: ignore[assignment]
    return words, lines


@inlined
def _byte(data: Bytes, at: int) -> int:
    """Past the end of its input, the scanner sees a line end."""
    return np.int64(data[np.uint64(at)]) if at < len(data) else _NEWLINE  # type: ignore[return-value]


@inlined
def _is_no_break_space(data: Bytes, at: int) -> bool:
    return _byte(data, at) == 0xC2 and _byte(data, at + 1) == 0xA0


@inner
def _end_of_non_finite(data: Bytes, at: int) -> int:
    """Where a word like `nan`, `nan(ind)`, `inf`, `Infinity` or `1.#QNAN` ends; -1 for any other word."""
    end, letters = at, 0
    while _byte(data, end) > _SPACE and end - at < 16:
        if end - at < 3:
            letters = letters << 8 | _byte(data, end) | _LOWER_CASE
        end += 1
    fourth, last = _byte(data, at + 3), _byte(data, end - 1) | _LOWER_CASE if end > at else 0
    is_nan = letters == _NAN and (end - at == 3 or fourth == ord("("))
    is_inf = letters == _INF and (end - at == 3 or (end - at == 8 and last == ord("y")))
    has_mark = _byte(data, at + 1) == _POINT or _byte(data, at + 1) == _COMMA
    is_windows = end - at > 3 and _byte(data, at) == ord("1") and has_mark and _byte(data, at + 2) == _HASH
    return end if (is_nan or is_inf or is_windows) and _byte(data, end) <= _SPACE else -1


@inner
def _plain_run(data: Bytes, at: int, values: Floats, count: int) -> tuple[int, int, int]:
    """Read numbers like `-12.3456`, each with a space or a tab after it, without a branch on their form.

    The spaces and points of a block are found first, so that no number waits for the one before it.
    Returns the cursor, the count of values, and how many of these had a point.
    """
    points, one = 0, np.uint64(1)
    while _LOOK_BACK <= at <= len(data) - _BLOCK and count + _BLOCK // 2 <= len(values):
        block, marks = at, places_of(data, at, _POINT)
        spaces = places_of(data, at, _SPACE) | places_of(data, at, _TAB)
        if not spaces:
            break
        while spaces:
            end, point = block + trailing_zeros(spaces), block + trailing_zeros(marks)
            spaces &= spaces - one
            has_point, negative = point < end, data[np.uint64(at)] == _MINUS
            digits = end - at - negative - has_point
            if not 0 < digits <= _EXACT_DIGITS:
                if end > at:
                    return at, count, points
                at += 1
                continue
            places = end - point - 1 if has_point else 16
            mantissa = digits_before(data, end, digits, places)
            if mantissa < 0:
                return at, count, points
            values[np.uint64(count)] = mantissa / _DIVISORS[np.uint64(places), np.uint64(negative)]
            marks &= marks - np.uint64(has_point)
            at, count, points = end + 1, count + 1, points + has_point
    return at, count, points


@compiled
def _scan(data: Bytes, values: Floats, widths: Ints, starts: Ints, hard: Ints, state: Ints) -> None:
    """A number whose digits and power of ten are both exact floats needs one rounding, so it is done here.

    Any other is listed in `hard`, as (value index, start, end), for Python.
    """
    at, count, rows, in_row = state[_CURSOR], state[_VALUES], state[_ROWS], state[_IN_ROW]
    hard_count = commas = points = 0
    while at < len(data) and hard_count < len(hard):
        byte = _byte(data, at)
        # A zero byte is damage, not space.
        if 0 < byte <= _SPACE:
            if byte == _NEWLINE or byte == _RETURN:  # noqa: SIM109
                in_row = 0
            at += 1
            continue
        if _is_no_break_space(data, at):
            at += 2
            continue
        if byte == _HASH or (byte == _SLASH and _byte(data, at + 1) == _SLASH):
            while _byte(data, at) != _NEWLINE and _byte(data, at) != _RETURN:
                at += 1
            continue

        negative = byte == _MINUS
        first = end = at + (negative or byte == _PLUS)
        mantissa = exponent = mark = 0
        byte = _byte(data, end)
        while _ZERO <= byte <= _ZERO + 9:
            mantissa = mantissa * 10 + (byte - _ZERO)
            end += 1
            byte = _byte(data, end)
        digits = end - first
        if byte == _POINT or byte == _COMMA:  # noqa: SIM109
            mark = byte
            end += 1
            byte = _byte(data, end)
            while _ZERO <= byte <= _ZERO + 9:
                mantissa = mantissa * 10 + (byte - _ZERO)
                exponent -= 1
                end += 1
                byte = _byte(data, end)
            digits -= exponent
        if byte | _LOWER_CASE == _E:
            sign = _byte(data, end + 1)
            end += 1 + (sign == _MINUS or sign == _PLUS)  # noqa: SIM109
            power, power_start = 0, end
            byte = _byte(data, end)
            while _ZERO <= byte <= _ZERO + 9:
                power = min(power * 10 + (byte - _ZERO), 100_000)
                end += 1
                byte = _byte(data, end)
            exponent += -power if sign == _MINUS else power
            if end == power_start:
                digits = 0

        value = np.nan
        is_number = digits > 0 and (byte <= _SPACE or _is_no_break_space(data, end))
        if not is_number:
            end = _end_of_non_finite(data, first)
        if end < 0 or count == len(values) or (not in_row and rows == len(widths)):
            break
        if is_number:
            commas += mark == _COMMA
            points += mark == _POINT
            # Past 18 digits the mantissa has overflowed.
            if digits <= 18 and mantissa <= 1 << 53 and abs(exponent) < len(_POWERS):
                value = mantissa / _POWERS[-exponent] if exponent < 0 else mantissa * _POWERS[exponent]
            else:
                hard[hard_count, 0], hard[hard_count, 1], hard[hard_count, 2] = count, at, end
                hard_count += 1
        if not in_row:
            widths[rows], starts[rows] = 0, at
            rows, in_row = rows + 1, 1
        values[count] = -value if negative else value
        widths[rows - 1] += 1
        count, at = count + 1, end
        if is_number and (byte == _SPACE or byte == _TAB):  # noqa: SIM109
            at, reached, with_points = _plain_run(data, at + 1, values, count)
            widths[rows - 1] += reached - count
            count, points = reached, points + with_points
    state[_CURSOR], state[_VALUES], state[_ROWS], state[_IN_ROW] = at, count, rows, in_row
    state[_HARD] = hard_count
    state[_COMMAS] += commas
    state[_POINTS] += points

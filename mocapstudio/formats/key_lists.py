"""Lists of key frames, as people type them or as a spreadsheet saves them."""

import re
from itertools import pairwise
from pathlib import Path

from mocapstudio.formats import tables
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.tables import SEPARATORS, SPACES, cell_number, plain, split_cells
from mocapstudio.model.arguments import MAX_ITEMS
from mocapstudio.problems import MocapError, UsageError, quoted

_FRAME = r"(\d{1,15})(?:\.0{0,2}|\.0{4,})?"
_ITEM = re.compile(rf"\+?{_FRAME}(?:-{_FRAME}(?:[:x/](\d{{1,15}}))?)?", re.ASCII)
_HEADING = re.compile(r"(key ?frame|key|frame)s?( ?(number|num|no|nr|index))?")
_DATE = re.compile(r"\s*\d{1,4}([-./])\d\d?\1\d{1,4}\b")
_ANY_FILE = re.compile(r"[\\/]\D|\.[a-z]\w*$", re.I)


def keys_or_file(typed: str) -> list[int]:
    """The keys typed, or else those in the file that `typed` names."""
    try:
        return parse_keys(typed)
    except UsageError:
        try:
            is_file = bool(_ANY_FILE.search(typed) or (typed.strip() and Path(typed).exists()))
        except (OSError, ValueError):
            is_file = False
        if not is_file:
            raise
    return read_keys(typed)


def parse_keys(typed: str) -> list[int]:
    """Frames and ranges such as '1, 10, 20-25, 30-90:10', in the order typed."""
    text = " ".join(_without_exponents(plain(typed)).lower().split()).strip("[](){}\"' ")
    text = re.sub(r"(?<=\d) ?(?:\.{2,3}|—| to |-(?=\d)(?<! -)|- ) ?(?=\d)", "-", text)
    _refuse_thousands(text)
    frames: list[int] = []
    for word in re.findall(r"[^,; ]+", re.sub(r"\band\b|&", ",", text)):
        if not (item := _ITEM.fullmatch(word.strip("\"'"))):
            raise UsageError(
                f"the key {quoted(word)} is not a frame number or a range; keys look like 1,10,20-25,30-90:10"
            )
        first, last, step = int(item[1]), int(item[2] or item[1]), int(item[3] or 1)
        if last < first or not step:
            raise UsageError(f"the range {quoted(word)} must go upward, in steps of 1 or more")
        if len(frames) + (last - first) // step >= MAX_ITEMS:
            raise UsageError(f"the range {quoted(word)} makes more than {MAX_ITEMS:,} keys")
        frames += range(first, last + 1, step)
    return frames


def _refuse_thousands(text: str) -> None:
    """1,250 is two keys, unless the list shows that its writer may have meant one."""
    is_spaced = bool(re.search(r"\d(,? |;)\d", text.replace("; ", ";")))
    for found in re.finditer(r"(?<![\d,.])[1-9]\d{0,2},(\d{3})(?![\d,]\d|\d)", text):
        if is_spaced or found[1].startswith("0"):
            raise UsageError(
                f"{quoted(found[0])} could be one key or two; write frames with no thousands separator"
            )
    is_zero_padded = re.match(r"0\d", text)
    if (found_later := re.search(r"\d,0\d\d\b", text)) and not is_zero_padded:
        raise UsageError(f"{quoted(found_later[0])} looks like thousands; write frame numbers without commas")


def read_keys(path: PathLike) -> list[int]:
    """The keys in a file: a list, or a column of a table. Among columns of numbers, a header says which."""
    lines = [
        (number, re.sub(r"^\s*(?:key ?)?(?:frame|key)s? ?[:=](?= ?\[?\d)", "", _plainly(line), flags=re.I))
        for number, line in tables.read_lines(path, None)
        if not tables.is_comment(line) or _key_column(line)
    ]
    frames: list[int] = []
    for number, cell in _cells_under_header(lines) or _cells_without_header(path, lines):
        try:
            frames += _cell_keys(cell)
        except UsageError as error:
            raise MocapError(located(path, number, str(error))) from None
        if len(frames) > MAX_ITEMS:
            raise MocapError(located(path, number, f"the file has more than {MAX_ITEMS:,} keys"))
    if not frames:
        raise MocapError(located(path, None, "the file has no frame number"))
    return frames


def _plainly(line: str) -> str:
    """Without a comment at its end, or exponents."""
    cuts = (
        found.start() for found in re.finditer(r"\s#", line) if tables.is_comment(line[found.start() :][:40])
    )
    line = line[: next(cuts, None)]
    return _without_exponents(re.sub(r'(?<![^;\t"])(\d),(\d+[eE][+-]\d\d)(?![^;\t"])', r"\1.\2", line))


def _without_exponents(text: str) -> str:
    """As `numpy.savetxt` writes whole numbers, perhaps with an error in the last bit."""

    def whole(found: re.Match[str]) -> str:
        value = float(found[0])
        is_whole = value < 1e15 and abs(value - round(value)) <= 1e-14 * value
        return str(round(value)) if is_whole else f"{value:.15g}"

    return re.sub(r"(?<![\w.])\d{1,15}(?:\.\d*+)?[eE][+-]?\d{1,3}(?![\w.])", whole, text, flags=re.ASCII)


def _cell_keys(cell: str) -> list[int]:
    """A cell of its own has no commas between keys, so there they may be part of a number."""
    if tables.lacks_number(cell):
        raise UsageError(f"the cell {quoted(cell)} has no frame number; mend it or delete it")
    if re.fullmatch(r"\d{1,15},(0{1,2}|0{4,})|[1-9]\d{0,2}([,'’]\d{3})", number := plain(cell), re.ASCII):
        if number.endswith(",000"):
            raise UsageError(f"{quoted(number)} could be a decimal or thousands; write it as a whole number")
        return [int(re.sub(r",(0{1,2}|0{4,})$|\D", "", number))]
    if re.fullmatch(r"\d+,\d+|\d{1,3} 0\d\d", number):
        raise UsageError(f"the key {quoted(number)} is not a whole number")
    return parse_keys(re.sub(r"(?<=\d)[\xa0\u202f](?=\d{3}\b)", "", cell))


def _key_column(line: str) -> tuple[str, int, int] | None:
    """The separator, the column of keys and the count of columns, if this line is a header that names one."""
    if re.search(r"\b\d", line):
        return None
    for separator in SEPARATORS:
        cells = split_cells(line, separator)
        named = [i for i, cell in enumerate(cells) if _HEADING.fullmatch(tables.heading(cell))]
        is_comment = line.lstrip('" \t').startswith("#") and (separator == SPACES or cells[0] != "#")
        if named and not is_comment and (separator != SPACES or len(cells) < 5):
            # Beside a column of frames, one headed "key" counts the keys.
            return separator, max(named, key=lambda i: "frame" in cells[i].lower()), len(cells)
    return None


def _cells_under_header(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    first_data = _first_data(lines)
    for index in reversed(range(first_data)):
        if (header := _key_column(lines[index][1])) and header[2] > 1:
            separator, column, _ = header
            rows = [(number, split_cells(line, separator)) for number, line in lines[index + 1 :]]
            units = rows[: first_data - index - 1]
            rows[: len(units)] = [row for row in units if any(map(_is_no_unit, row[1][column:][:1]))]
            if any(len(cells) > 1 for _, cells in rows):
                # In a column of frames, 1 250 is one number.
                found = (
                    (number, re.sub(r"^(\d{1,3}) (\d{3})$", r"\1\2", cells[column]))
                    for number, cells in rows
                    if cells[column:]
                )
                return [(number, cell) for number, cell in found if not _key_column(cell)]
    return []


def _first_data(lines: list[tuple[int, str]]) -> int:
    """The index of the first line that is no title, header or row of units."""
    for index, (_, line) in enumerate(lines):
        if re.match(r"\s*\d\S*(\s|$)", line) and not _DATE.match(line):
            return index
        cells = (cell for separator in SEPARATORS[:-1] for cell in split_cells(line, separator))
        if any(_is_keys(cell) and not _DATE.match(cell) for cell in cells):
            return index
    return len(lines)


def _is_keys(cell: str) -> bool:
    """Whether a cell is meant as frames, rightly written or not."""
    return bool(re.fullmatch(r"[\[(]?[+-]?\d(?:[\d\s.,;:'’/x&—\])-]|to|and)*", plain(cell)))


def _is_no_unit(cell: str) -> bool:
    """Whether a cell just under the heading is meant as a key, unlike '-' or '(at 30 fps)'."""
    return tables.lacks_number(cell) or bool(re.fullmatch(r"[^(\[]*\d", cell) and not _DATE.search(cell))


def _is_spoilt_row(line: str, below: str) -> bool:
    """Whether what looks like a title is a row with no number where the row `below` has one."""
    for separator in SEPARATORS:
        cells = split_cells(line, separator)
        if separator == SPACES and not all(tables.lacks_number(cell) or _is_keys(cell) for cell in cells):
            break
        for cell, other in zip(cells, split_cells(below, separator), strict=False):
            if tables.lacks_number(cell) and (not below or _is_keys(other) or tables.lacks_number(other)):
                return True
    return False


def _cells_without_header(path: PathLike, lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    first = _first_data(lines)
    if headed := [index + 1 for index in range(first) if _key_column(lines[index][1])]:
        first = next((index for index in range(headed[-1], first) if _is_no_unit(lines[index][1])), first)
    while first and _is_spoilt_row(lines[first - 1][1], lines[first][1] if lines[first:] else ""):
        first -= 1
    lines = lines[first:]
    if len(lines) > 1 and all(re.fullmatch(r"\s*\d+(,0+)?[;\t]*", line) for _, line in lines):
        return [(number, line.rstrip(";\t")) for number, line in lines]  # one column, with decimal commas
    separator = next(
        (s for s in SEPARATORS[:-1] if any(len(split_cells(line, s)) > 1 for _, line in lines)), "\t"
    )
    rows = [(number, split_cells(line, separator)) for number, line in lines]
    # A column without a number in it holds labels, and so may the first cell of a single row.
    numeric = {i for _, cells in rows for i, cell in enumerate(cells) if re.match(r"\W*\d", cell)}
    if len(rows) == 1 and numeric:
        numeric = set(range(min(numeric), max(numeric) + 1))
    is_list = len(numeric) != 1 or len(rows) == 1  # and not a column with others beside it
    cells = [
        (number, cell)
        for number, row in rows
        for i, cell in enumerate(row)
        if cell and (i in numeric or (is_list and tables.lacks_number(cell)))
    ]
    if len(rows) == 1:
        is_typed_list = separator == "," and _is_keys(lines[0][1]) and len(cells) > 2
        return lines if is_typed_list else cells
    # Several numbers on each of several lines are a wrapped list only if they keep rising.
    numbers = [
        value
        for _, cell in cells
        for word in (cell.split(" ") if separator == "\t" and len(numeric) == 1 else [cell])
        if (value := cell_number(word)) is not None
    ]
    if len(numbers) > len(rows) and not all(a <= b for a, b in pairwise(numbers)):
        cause = (
            "there are several columns of numbers, or thousands with commas; head the keys' column 'frame'"
        )
        raise MocapError(located(path, rows[0][0], cause))
    return cells

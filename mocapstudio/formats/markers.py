"""Marker request files: one marker a line, `name joint x y z`, or the same table from a spreadsheet."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from mocapstudio.formats import tables
from mocapstudio.formats.files import PathLike, located, write_file
from mocapstudio.formats.joint_lists import JointFinder
from mocapstudio.formats.tables import SEPARATORS, SPACES, cell_number, split_cells
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import UNIT_WORDS, parse_unit, real_unit, spread_poses
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted, warn

_LONGEST_LINE = 20_000  # characters
_MOST_WARNINGS = 20
_JOINT_WORDS = "joint|bone|segment|node|body|parent"
_UNIT = rf"(?i:{'|'.join(sorted(UNIT_WORDS, key=len, reverse=True))})"
_LENGTH = re.compile(rf"(.*?[\d.,])\s*({_UNIT})")
_HEADINGS = {
    "name": re.compile(r"(marker|point) ?(name|label)?s?|names?|labels?"),
    "joint": re.compile(rf"(parent )?({_JOINT_WORDS}) ?(name)?s?"),
    **{
        axis: re.compile(rf"((offset|local|position|pos|d) ?)?{axis}( ?offset)?( (in )?{_UNIT})?")
        for axis in "xyz"
    },
    "unit": re.compile(r"(offset |length )?units?"),
}


def _amount(cell: str) -> str:
    """A length's number, without any unit."""
    return found[1] if (found := _LENGTH.fullmatch(cell)) else cell


def _number(cell: str) -> float | None:
    return cell_number(_amount(cell))


class _Row(NamedTuple):
    """One way to read a line."""

    name: str
    joint: str
    offset: list[str]  # each may end in a unit

    @property
    def has_numbers(self) -> bool:
        return len(self.offset) == 3 and all(_number(cell) is not None for cell in self.offset)

    def in_units(self, units: list[str]) -> "_Row":
        """With these units on its bare numbers."""
        if not self.has_numbers:
            return self
        cells = zip(self.offset, units, strict=True)
        return self._replace(offset=[f"{c} {unit}".strip() if c == _amount(c) else c for c, unit in cells])

    @property
    def error(self) -> str | None:
        return next(filter(tables.is_error, (self.name, self.joint)), None)

    @property
    def is_meant_as_numbers(self) -> bool:
        return any(re.search(r"\d", cell) or tables.lacks_number(cell) for cell in self.offset)

    @property
    def is_whole(self) -> bool:
        return not self.offset or self.has_numbers


class _Header(NamedTuple):
    separator: str
    columns: dict[str, int]
    width: int
    is_usual: bool  # it has only name, joint, x, y and z, in that order
    units: list[str]  # of x, y and z, or ''


def read_markers(
    path: PathLike, figure: Motion | Skeleton, encoding: str | None = None, unit: str | None = None
) -> tuple[Marker, ...]:
    """The file's markers. One on an unknown joint is skipped with a warning; a bad offset is refused.

    An offset in real lengths is turned into the figure's `unit`, which is guessed if need be.
    """
    motion = Clip.at_rest(figure) if isinstance(figure, Skeleton) else figure
    skeleton = motion.skeleton

    @cache
    def centimetres() -> Floats:
        """The real length of each node's own axes, which any scale stretches."""
        axes = spread_poses(motion, 9).world_matrices()[..., :3]
        return np.median(np.linalg.norm(axes, axis=-2), axis=0) * real_unit(motion, unit).centimetres

    finder = JointFinder(skeleton)
    found: list[tuple[int, _Row, int]] = []
    skipped: list[tuple[int, _Row | None]] = []
    for number, is_comment, readings in _readings(path, encoding):
        known = [(row, node) for row in readings if (node := finder.find(row.joint)) is not None]
        if not is_comment and (cell := next(filter(None, (row.error for row in readings[:1])), None)):
            raise MocapError(
                located(path, number, f"the cell {quoted(cell)} is a spreadsheet's error, not a name")
            )
        if whole := [(row, node) for row, node in known if row.is_whole]:
            found.append((number, *whole[0]))
        elif is_comment:
            continue
        elif spoilt := [row for row, _ in known if found or row.is_meant_as_numbers]:
            raise MocapError(located(path, number, _offset_fault(spoilt[0])))
        elif row := next((row for row in readings if row.is_whole), None):
            skipped.append((number, row))
        elif found or re.search(r"\d\W+\d+\W+\d", " ".join(readings[0].offset) if readings else ""):
            skipped.append((number, None))
        else:
            notice(located(path, number, "this line is taken for a title"))
    for number, row in skipped[:_MOST_WARNINGS]:
        cause = "this line is skipped: it is not 'name joint x y z'"
        if row:
            cause = f"marker {quoted(row.name)} is skipped: {finder.why_not(row.joint)}"
        warn(located(path, number, cause))
    if skipped[_MOST_WARNINGS:]:
        warn(located(path, None, f"skipped {counted(len(skipped) - _MOST_WARNINGS, 'more line')}"))
    if not found:
        raise MocapError(
            located(path, None, "the file has no usable marker; each line is 'name joint x y z'")
        )
    _refuse_unclear_numbers(
        path, [(number, _amount(cell)) for number, row, _ in found for cell in row.offset]
    )
    markers = []
    for number, row, node in found:
        try:
            x, y, z = _offset(row, node, centimetres)
        except UsageError as error:
            raise MocapError(
                located(path, number, f"the offset of marker {quoted(row.name)} {error.args[0]}")
            ) from None
        markers.append(Marker(row.name or skeleton.names[node], skeleton.joints[node].id, (x, y, z)))
    return tuple(markers)


def _offset(row: _Row, node: int, centimetres: Callable[[], Floats]) -> list[float]:
    numbers = [_number(cell) or 0.0 for cell in row.offset or "000"]
    units = [cell.removeprefix(_amount(cell)).strip() for cell in row.offset]
    if not any(units):
        return numbers
    if any(number and not unit for number, unit in zip(numbers, units, strict=True)):
        raise UsageError("has a unit on only some of its numbers; give each one")
    real = np.multiply(numbers, [parse_unit(unit or "cm").centimetres for unit in units])
    with np.errstate(all="ignore"):
        own = real / centimetres()[node]
    if not np.isfinite(own).all():
        raise UsageError("is too large for the scale of its joint")
    return list(own.tolist())


def _readings(path: PathLike, encoding: str | None) -> Iterator[tuple[int, bool, list[_Row]]]:
    """For each line: its number, whether it may be a comment, and the ways to read it, likeliest first."""
    lines = list(tables.read_lines(path, encoding))
    for number, line in lines:
        if len(line) > _LONGEST_LINE:
            raise MocapError(located(path, number, "this line is far too long to be a marker"))
    lines = [(number, line) for number, line in lines if not _is_typed_comment(line) or _header(line)]
    headers = [_header(line) for _, line in lines]
    first_header = next((index for index, header in enumerate(headers) if header), 0)
    header = None
    for index, (number, line) in enumerate(lines):
        if headers[index]:
            header = headers[index]
            odd = re.search(r"\b[xyz]\s*[(\[]([^)\]]+)", line, re.I)
            if odd and header and not any(header.units):
                cause = f"{quoted(odd[1])} is no unit that is known, so offsets are read in the clip's own"
                warn(located(path, number, cause))
            continue
        readings = [row.in_units(header.units) if header else row for row in _ways_to_read(line, header)]
        is_title = index < first_header
        if is_title and not any(row.has_numbers for row in readings):
            continue
        # A spreadsheet puts quotes round a comment. Only a quoted name before a space may start with #.
        is_comment = tables.is_comment(line.lstrip('" \t,;'))
        if not is_comment or re.match(r'\s*"(?:[^"]|"")*+" ', line):
            yield number, is_comment, readings


def _is_typed_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and tables.is_comment(line)


def _header(line: str) -> _Header | None:
    if not re.search(_JOINT_WORDS, line, re.I):
        return None
    is_comment = line.lstrip().startswith("#")
    for separator in SEPARATORS:
        cells = split_cells(line, separator)
        if separator == SPACES:  # x (cm) is one heading
            cells = split_cells(re.sub(rf"\s+(?=[(\[]{_UNIT}[)\]])", "", line.lstrip("# ")), SPACES)
        columns: dict[str, int] = {}
        for index, cell in enumerate(cells):
            for field, pattern in _HEADINGS.items():
                if pattern.fullmatch(tables.heading(cell)):
                    columns.setdefault(field, index)
        has_enough = "joint" in columns and ("name" in columns or len(columns) == 4)
        if has_enough and all(_number(cell) is None for cell in cells):
            units = _units_of_headings([cells[columns[axis]] for axis in "xyz" if axis in columns])
            # A column of row numbers may be headed #. Anything else is a comment, unless it gives a unit.
            if is_comment and (separator == SPACES or cells[0] != "#") and not any(units):
                return None
            is_usual = list(columns) == list(_HEADINGS)[: sum(map(bool, cells))]
            return _Header(separator, columns, len(cells), is_usual, units)
    return None


def _units_of_headings(headings: list[str]) -> list[str]:
    """From 'x (mm)' or 'x_mm'. A unit that only one of them gives is meant for all."""
    found = [re.search(rf"[(\[_ ]\s*({_UNIT})\s*[)\]]?$", tables.plain(cell)) for cell in headings]
    units = [each[1] if each else "" for each in found]
    stated = set(units) - {""}
    return units if len(stated) > 1 and len(units) == 3 else [max(stated, default="")] * 3


def _ways_to_read(line: str, header: _Header | None) -> Iterator[_Row]:
    if header and (row := _under_header(line, header)):
        yield row
        if not header.is_usual:  # otherwise the line may be padded in its own way
            return
    starts_as_typed = re.match(r'\s*"(?:[^"]|"")*+" +[^\s,;|]', line)
    for separator in (SPACES, *SEPARATORS[:-1]) if starts_as_typed else SEPARATORS:
        cells = split_cells(line, separator)
        filled = [cell for cell in cells if cell]
        if len(filled) > 1:
            yield _Row(filled[0], filled[1], _offset_cells(filled[2:], separator))
        elif filled and filled[0] != line.strip() and separator != SPACES:  # the whole line is in one cell
            line = filled[0]
    words = split_cells(line, SPACES)
    # Names with spaces and no quotes: the offset shows where they end, and the skeleton where they part.
    names, offset = words[:-3], words[-3:]
    if 2 < len(names) < 12:
        for cut in range(1, len(names)):
            yield _Row(" ".join(names[:cut]), " ".join(names[cut:]), offset)


def _under_header(line: str, header: _Header) -> _Row | None:
    """The line by the header's columns, if it fits under them."""
    columns, cells = header.columns, split_cells(line, header.separator)
    if len(cells) <= columns["joint"] or any(cells[header.width :]):
        return None
    cells += [""] * (header.width - len(cells))
    offset = [cells[columns[axis]] for axis in "xyz" if axis in columns]
    if not offset:  # under headings that say nothing
        offset = _offset_cells(
            [cell for cell in cells[max(columns.values()) + 1 :] if cell], header.separator
        )
    name, joint = cells[columns.get("name", columns["joint"])], cells[columns["joint"]]
    row = _Row(name, joint, offset if any(offset) else [])
    return row.in_units([cells[columns["unit"]]] * 3) if "unit" in columns else row


def _is_note(cell: str) -> bool:
    """A spreadsheet shows a number that is too wide as ####."""
    return cell.startswith("//") or (tables.is_comment(cell) and not cell.startswith(("###", "#NA")))


def _offset_cells(cells: list[str], separator: str) -> list[str]:
    """The cells after the joint, without a note at their end."""
    cells = cells[: next((i for i, cell in enumerate(cells) if _is_note(cell)), len(cells))]
    if (
        cells[3:]
        and re.fullmatch(rf"[(\[]?{_UNIT}[)\]]?", cells[3])
        and (separator != SPACES or not cells[4:])
    ):
        return _Row("", "", _offset_cells(cells[:3], separator)).in_units([cells[3].strip("()[]")] * 3).offset
    if separator == SPACES:  # 8 cm is one length
        cells = re.sub(rf"(?<=\d)\0(?={_UNIT},?(\0|$))", " ", "\0".join(cells)).split("\0") if cells else []
    if separator != SPACES and cells[3:] and _number(cells[3]) is None:
        cells = cells[:3]
    if len(cells) == 3 and all(_number(cell.rstrip(",")) is not None for cell in cells):
        return [cell.rstrip(",") for cell in cells]
    # Such as "1 2 3" in one cell, "(1, 2, 3)" or "1,2,3".
    joined = re.sub(r"^[(\[](.*)[)\]]$", r"\1", re.split(r"\s# ", " ".join(cells))[0].strip()).strip()
    pieces = re.split(r"[,;]?\s+|;", joined) if re.search(r"[\s;]", joined) else joined.split(",")
    return pieces if len(pieces) == 3 and (separator == SPACES or len(cells) != 2) else cells


def _offset_fault(row: _Row) -> str:
    start = f"the offset of marker {quoted(row.name)}"
    for cell in row.offset:
        if _number(cell) is None:
            return f"{start} needs three numbers, and {quoted(cell) if cell else 'an empty cell'} is not one"
    hint = "; decimal commas need semicolons or spaces between the values" if len(row.offset) > 3 else ""
    return f"{start} needs three numbers, not {len(row.offset)}{hint}"


def _refuse_unclear_numbers(path: PathLike, cells: list[tuple[int, str]]) -> None:
    """1,250 is not guessed at in a file whose other numbers have decimal points, nor 1.250 among commas."""
    clear = (cell for _, cell in cells if not tables.may_be_thousands(cell))
    marks = {found[1] for cell in clear if (found := re.search(r"([.,])\d*(?:[eE].*)?$", cell))}
    for number, cell in cells:
        if marks and tables.may_be_thousands(cell) and not marks.intersection(cell):
            cause = f"{quoted(cell)} could be a decimal or thousands; write it like the other numbers"
            raise MocapError(located(path, number, cause))


def write_markers(markers: Iterable[Marker], skeleton: Skeleton, path: PathLike) -> None:
    """Write a file from which `read_markers` gives the same markers."""
    lines = ["# name joint x y z"]
    for marker in markers:
        joint = skeleton.names[skeleton.index_of_id(marker.joint)]
        if not marker.name or re.search(r"[\r\n\0]", marker.name + joint):
            raise UsageError(f"marker {quoted(marker.name)} needs a name, on one line, to be saved")
        offset = (repr(float(length)).removesuffix(".0") for length in marker.offset)
        lines.append(" ".join([_as_word(marker.name), _as_word(joint), *offset]))
    write_file(path, ("\n".join(lines) + "\n").encode(errors="replace"))


def _as_word(name: str) -> str:
    return name if re.fullmatch(r"\w[\w.:-]*", name) else '"' + name.replace('"', '""') + '"'

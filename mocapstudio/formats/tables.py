"""Small tables, whether typed by hand or saved by a spreadsheet: their lines, cells and numbers."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.mistaken import read_table_bytes, why_no_list
from mocapstudio.problems import MocapError

MAX_BYTES = 1 << 20
SPACES = " "  # as a separator, it stands for any run of white space
SEPARATORS = ("\t", ";", ",", "|", SPACES)

_QUOTED = r'"((?:[^"]|"")*+)"|' + r"'([^']*+)'|[“„]([^“”„]*+)[”“]|‘([^‘’]*+)’"
_ANY_QUOTE = re.compile("[\"'“„‘]")
_CELLS = {SPACES: re.compile(rf"\s*+(?:(?:{_QUOTED})(?=\s|$)|(\S*+))(\s++|$)")} | {
    separator: re.compile(rf"{pad}(?:(?:{_QUOTED}){pad}(?={mark}|$)|([^{mark}]*+))({mark}|$)")
    for separator in SEPARATORS[:-1]
    for mark, pad in [(re.escape(separator), r"[^\S\t]*+" if separator == "\t" else r"\s*+")]
}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_WRAPPING = re.compile(r'"?sep=."?\W*|```\w*', re.I)  # Excel's hint, and a Markdown code fence
_MOST_LINES_IN_A_CELL = 8
_NUMBER = re.compile(r"[+-]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][+-]?\d++)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*+(?:(?!\1)[.,]\d++)?", re.ASCII)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
# What a spreadsheet puts for a formula that failed: #REF!, #¿NOMBRE?, #N/A, #Н/Д, #NV, Err:502.
_ERROR = re.compile(
    r"#[^\s,;#]+[!?]|#\w/\w|#(?:NV|YOK|HIÁNYZIK|GETTING_DATA|NENÍ_K_DISPOZICI)|(?:Err|Fehler):5\d\d"
)
_NO_NUMBER = re.compile(r"[+-]?(?:nan(?:\(ind\))?|inf(?:inity)?)|n[./]?a\.?|<na>|null|none|k\. ?a\.", re.I)


def read_text(path: PathLike, limit: int, encoding: str | None = None) -> str:
    """Without the invisible marks that come with pasted text."""
    content = read_table_bytes(path, limit)
    if content.startswith(b"{\\rtf"):
        raise MocapError(located(path, None, "this is rich text; save it as plain text"))
    return text.decode(content, path, encoding).translate(_INVISIBLE)


def csv_rows(content: str, path: PathLike, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line's number."""
    reader = csv.reader(io.StringIO(content, newline=None), **dialect)
    try:
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    except csv.Error as error:
        raise MocapError(located(path, reader.line_num, f"this is not a table: {error}")) from None


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    if cause := why_no_list(path):
        raise MocapError(located(path, None, cause))
    lines = re.split(r"\r\n?|\n", read_text(path, MAX_BYTES, encoding))
    for index in range(len(lines)):
        _join_broken_cell(lines, index)
        line = lines[index].rstrip()
        if line.strip(',;|"\t ') and not _WRAPPING.fullmatch(line):
            yield index + 1, line


def _join_broken_cell(lines: list[str], index: int) -> None:
    """A spreadsheet saves a cell with line breaks in quotes, over several lines. This makes them one."""
    if lines[index].count('"') % 2 and re.search(r'(?:^|[,;\t])"(?:[^"]|"")*+$', lines[index]):
        for last in range(index + 1, min(index + _MOST_LINES_IN_A_CELL, len(lines))):
            if lines[last].count('"') % 2 and re.match(r'(?:[^"]|"")*+"(?:[,;\t]|$)', lines[last]):
                lines[index : last + 1] = [" ".join(lines[index : last + 1])] + [""] * (last - index)
                return
            if '"' in lines[last].replace('""', ""):
                return


def split_cells(line: str, separator: str) -> list[str]:
    """The cells of a line, without their quotes or padding. A quote that is not closed is just a letter."""
    if not _ANY_QUOTE.search(line):
        return (line.split() or [""]) if separator == SPACES else [c.strip() for c in line.split(separator)]
    cells, position = [], 0
    while True:
        found = _CELLS[separator].match(line, position)
        assert found
        double, *others, bare, mark = found.groups()
        quoted = [cell for cell in (double and double.replace('""', '"'), *others) if cell is not None]
        cells.append(quoted[0] if quoted else bare.strip())
        if not mark or (separator == SPACES and found.end() == len(line)):
            return cells
        position = found.end()


def plain(cell: str) -> str:
    """A number's text, with ASCII for the signs, digits and spaces that word processors put in."""
    return re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell)).strip().removeprefix("'")


def cell_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, and perhaps grouped thousands; else None."""
    cell = plain(cell)
    if not _NUMBER.fullmatch(cell):
        if not (grouped := _GROUPED.fullmatch(cell)):
            return None
        cell = cell.replace(grouped[1], "")
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def may_be_thousands(cell: str) -> bool:
    """Whether a cell is like 1,250, which is a thousand times larger in some countries than in others."""
    return bool(_EITHER_WAY.fullmatch(plain(cell)))


def is_error(cell: str) -> bool:
    """Whether a cell is a spreadsheet's error. Those with # are in capitals, unlike most comments."""
    return bool(_ERROR.fullmatch(cell)) and (cell.isupper() or cell[0] != "#")


def lacks_number(cell: str) -> bool:
    """Whether a cell says that its number is missing, as an error, NaN or n/a does."""
    return is_error(cell) or bool(_NO_NUMBER.fullmatch(cell))


def is_comment(text: str) -> bool:
    """Whether `text` starts with a # that is not an error's."""
    text = text.lstrip('" \t')
    return text.startswith("#") and not is_error(re.split(r'[\s,;|"]', text)[0])


def heading(cell: str) -> str:
    """A header cell's words in lower case, without a unit in brackets: 'Offset_X (cm)' is 'offset x'."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split(r"[(\[]", cell)[0])
    return " ".join(re.findall(r"[^\W_]+", words.casefold()))

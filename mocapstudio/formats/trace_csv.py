"""Traces and gait events as CSV."""

import codecs
import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mocapstudio.formats.files import write_pieces
from mocapstudio.formats.names import as_text, unique
from mocapstudio.formats.number_rows import fixed_rows
from mocapstudio.formats.trace_tables import Block, TraceOptions, TraceTable
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model.gait.strides import Event, Gait
from mocapstudio.problems import MocapError, quoted


def csv_line(cells: Sequence[str], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\r\n").writerow(cells)  # so that both get quoted
    return (text.getvalue()[:-2] + "\n").encode(errors="replace")


def _marks(options: TraceOptions) -> tuple[str, str]:
    return (";", ",") if options.decimal_comma else (",", ".")


def _header(columns: Mapping[str, str], names: Sequence[str], options: TraceOptions) -> bytes:
    """`columns` have their units, and `names` are the users' words that the file holds."""
    cells = [f"{name} ({unit})" if unit and options.header_units else name for name, unit in columns.items()]
    # This dialect is for spreadsheets, and Excel reads UTF-8 only after the mark.
    needs_mark = options.decimal_comma and not "".join(names).isascii()
    return codecs.BOM_UTF8 * needs_mark + csv_line(cells, _marks(options)[0])


def _cells(texts: Sequence[str], options: TraceOptions) -> bytes:
    """Each with a separator after it."""
    return csv_line([*map(as_text, texts), ""], _marks(options)[0])[:-1] if texts else b""


def fill_trace_csv(file: Path, table: TraceTable) -> None:
    traces, options = table.traces, table.options
    marks, names = _marks(options), unique(as_text(marker.name) for marker in traces.markers)
    words = table.words[len(traces.motions) == 1 :]
    columns = dict.fromkeys(words, "") | {name: "s" * (name == "time") for name in table.clock}
    if options.long:
        columns |= dict.fromkeys(table.subjects, "") | table.columns()
    else:
        for name, order in zip(names, traces.orders or ["XYZ"] * len(names), strict=True):
            columns |= {f"{name}.{column}": unit for column, unit in table.columns(order).items()}
    clock_places = [options.time_decimals * (name == "time") for name in table.clock]
    described = zip(names, *list(table.subjects.values())[1:], strict=True)
    subjects = [marks[0].encode() + _cells(cells, options) for cells in described]

    def body(block: Block) -> bytes:
        lead, (count, _, width) = _cells([block.words[word] for word in words], options), block.values.shape
        if options.long:
            text = fixed_rows(block.values.reshape(-1, width), [options.decimals] * width, *marks)
            rows = iter(text.splitlines(keepends=True))
            starts = fixed_rows(block.clock, clock_places, *marks).splitlines()
            return b"".join(lead + start + subject + next(rows) for start in starts for subject in subjects)
        numbers = np.hstack([block.clock, block.values.reshape(count, -1)])
        text = fixed_rows(numbers, clock_places + [options.decimals] * width * len(names), *marks)
        return lead + lead.join(text.splitlines(keepends=True)) if lead else text

    with file.open("wb") as stream:
        stream.write(_header(columns, names, options))
        write_pieces(stream, worked_ahead(body, table.blocks(options.long)))


def fill_events_csv(file: Path, gaits: Mapping[str, Gait], length_unit: str, options: TraceOptions) -> None:
    units = {"time": "s", "length": length_unit, "speed": f"{length_unit}/s", "cadence": "steps/min"}
    kinds = [name.rpartition("_")[2] for name in Event._fields]
    places = [{"frame": 0, "time": options.time_decimals}.get(kind, options.decimals) for kind in kinds[1:]]
    columns = {name: units.get(kind, "") for name, kind in zip(Event._fields, kinds, strict=True)}
    several, feet = len(gaits) > 1, [foot for gait in gaits.values() for foot in gait.feet]
    with file.open("wb") as stream:
        stream.write(_header(dict.fromkeys(["method"] * several, "") | columns, feet, options))
        for label, gait in gaits.items():
            for foot, *numbers in gait.events:
                row = fixed_rows(np.array([numbers], np.float64), places, *_marks(options))
                stream.write(_cells([label] * several + [str(foot)], options) + row)


def fill_joined_csv(file: Path, parts: Mapping[str, Path], decimal_comma: bool) -> None:
    """The tables of several clips as one, after a `clip` column. Their headers must be the same."""
    options, header = TraceOptions(decimal_comma=decimal_comma), None
    with file.open("wb") as stream:
        stream.write(codecs.BOM_UTF8 * decimal_comma)
        for name, part in parts.items():
            with part.open("rb") as lines:
                own = lines.readline().removeprefix(codecs.BOM_UTF8)
                if header is None:
                    stream.write(_cells(["clip"], options) + (header := own))
                elif own != header:
                    raise MocapError(f"{quoted(name)} has other columns or units than the clips before it")
                lead, is_in_quotes = _cells([name], options), False
                for line in lines:
                    stream.write(line if is_in_quotes else lead + line)
                    is_in_quotes ^= line.count(b'"') % 2 == 1  # a name may hold a line break

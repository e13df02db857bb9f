"""`clean`: mend, filter and place a capture, and tell what changed."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from mocapstudio.cleaning.steps import Cleaned, Steps
from mocapstudio.cleaning.wording import change_cells, frames_in_words, step_lines
from mocapstudio.document.capture import Reading
from mocapstudio.files.characters.editing import write_edited
from mocapstudio.files.characters.writing import is_character
from mocapstudio.files.cleaning import with_capture
from mocapstudio.files.opening import Opened, Source, open_source, open_upright
from mocapstudio.files.outputs import check_outputs
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.table import CONVERTED_TO, input_format
from mocapstudio.interpolation.baking import baked_tracks
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import Tick, counted, printable
from mocapstudio.verbs.arguments import listed, reads_clips
from mocapstudio.verbs.batches import destination, is_batch, write_each
from mocapstudio.verbs.convert import convert, format_for
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table

_REPAIRS_SHOWN = 40


@dataclass(frozen=True, repr=False)
class Cleaning(Result):
    """What `clean` gives. Its table has a row for each change; frames there are the source's numbers."""

    clip: Clip
    output: Path | None
    _cleaned: Cleaned
    _name: str
    _centimetres: float | None  # in a file unit, where known

    def to_dict(self) -> dict[str, Any]:
        done = self._cleaned
        return {
            "output": self.output and str(self.output),
            "frames": self.clip.frame_count,
            "unit": "cm" if self._centimetres else "file",
            "cleaning": done.described(),
            "changes": list(self),
            "dropouts": [{"start": start, "end": end} for start, end in done.dropouts],
            "jumps_left": [self._in_unit(asdict(jump)) for jump in done.jumps_left],
            "gaps_left": [gap._asdict() for gap in done.gaps_left],
        }

    def __iter__(self) -> Iterator[Row]:
        return (self._in_unit(change._asdict()) for change in self._cleaned.changes)

    def _in_a_row(self) -> Row:
        done = self._cleaned
        repairs = sum(change.step in ("glitch", "gap") for change in done.changes)
        return super()._in_a_row() | {
            "repairs": repairs,
            "jumps_left": len(done.jumps_left),
            "gaps_left": len(done.gaps_left),
        }

    def _in_words(self) -> dict[str, str]:
        row = self._in_a_row()
        counts = {
            name.replace("_", " "): f"{row[name]:,}"
            for name in ("frames", "repairs", "jumps_left", "gaps_left")
        }
        return counts | {"output": printable(row["output"] or "")}

    def _in_unit(self, row: Row) -> Row:
        is_length = row["part"] == "position" and row["size"] is not None
        return row | {"size": row["size"] * (self._centimetres or 1.0)} if is_length else row

    def _shown(self) -> Iterator["str | Table"]:
        done = self._cleaned
        yield f"{printable(self._name)}, {counted(done.source.frame_count, 'frame')}\n"
        for step, line in step_lines(done, self._centimetres).items():
            yield f"  {step:<11}{printable(line)}"
        if repairs := [change for change in done.changes if change.step in ("glitch", "gap")]:
            table = table_of("repaired", "joint", "frames", "by", text=(0, 1))
            for change in repairs[:_REPAIRS_SHOWN]:
                table.add_row(*map(printable, change_cells(change, self._centimetres)))
            yield from ("", table)
            if more := len(repairs[_REPAIRS_SHOWN:]):
                yield f"and {more:,} more (--json has every change)"
        if self.output:
            kept = f", the source's {frames_in_words(*done.cycle)}" if done.cycle else ""
            yield f"\nwrote {printable(str(self.output))}: {counted(self.clip.frame_count, 'frame')}{kept}"


@reads_clips
def clean(
    clip: Source | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    keep_glitches: bool = False,
    filter: str | float | None = None,
    lock_feet: bool = False,
    in_place: bool = False,
    loop: bool = False,
    floor: float | None = None,
    up: str | None = None,
    unit: str | float | None = None,
    source: PathLike | None = None,
    format: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Any:  # a `Cleaning` for one clip, which a type checker cannot tell from a folder's path
    """Repair the glitches and gaps that `info` finds, unless `keep_glitches`; then take the other steps.

    `filter` is a cutoff in Hz, or 'auto'. `lock_feet` stops planted feet from skating. `in_place` removes
    travel, `loop` keeps the best cycle and closes it, and `floor` stands the clip at that height, in the
    file's unit. `up` is the up axis, in place of a guess. With `unit`, lengths are reported in centimetres.

    `output` is a file of any motion format, or for a marker set also .trc, .c3d or .csv. Several files, or
    a folder, go into the folder `output` as `format`; by default each keeps its own, or else is BVH.

    >>> smooth = mocapstudio.clean("walk.bvh", filter=6, lock_feet=True).clip
    """
    if is_batch(clip, format, output):
        return write_each(clean, locals(), CONVERTED_TO, None)
    destination(output, format, CONVERTED_TO, ".bvh", False)
    (given,) = listed(clip)
    known = None if output is None else format_for(output)
    if isinstance(given, str | Path) and "repair" in input_format(given).takes and not keep_glitches:
        reading["repair"] = True  # a NaN is a BVH file's gap
    steps = Steps(
        clean=not keep_glitches,
        filter=filter,  # type: ignore[arg-type]
        lock_feet=lock_feet,
        in_place=in_place,
        loop=bool(loop),
        floor=floor,
        up=up,
    )
    opened = open_upright(given, Reading(**reading).with_steps(steps), source)
    if keep_glitches and opened.document and (capture := opened.document.capture) and capture.reading.clean:
        capture = capture.with_steps(structs.replace(capture.reading, clean=False))  # the document's own step
        document = with_capture(opened.document, capture)
        opened = replace(open_source(document, Reading()), path=opened.path)
    made, own_unit = opened.whole, opened.unit_with(unit)
    done = opened.cleaned or Cleaned(made, steps, made)
    if output is not None:
        check_outputs(opened.files, [output])
        if is_character(given) and is_character(output) and opened.reading.keeps_bones:
            _write_character(opened, done, Path(output))
        else:
            convert(
                opened, output, unit=own_unit if known and (known.unit or "traces" in known.holds) else None
            )
    centimetres = parse_unit(own_unit).centimetres if own_unit else None
    return Cleaning(made, None if output is None else Path(output), done, opened.name, centimetres)


def _write_character(opened: Opened, done: Cleaned, output: Path) -> None:
    """With its meshes and its other animations."""
    clip, origin = opened.clip, opened.clip.origin
    assert opened.path
    keys = origin.keys or Animation(clip.skeleton, clip.frame_time, clip.frame_count, baked_tracks(clip))
    write_edited(opened.path, origin, keys, bool(done.cycle), output)

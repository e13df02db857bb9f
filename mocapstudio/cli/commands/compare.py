"""`mocapstudio compare`."""

from typing import TYPE_CHECKING

from mocapstudio.cli import console, documents, options, reduction_options
from mocapstudio.problems import counted, printable

if TYPE_CHECKING:
    from mocapstudio.comparison.compare import Comparison


def compare(
    file: documents.File,
    methods: options.Methods = None,
    every: options.Every = None,
    keys: options.Keys = None,
    tolerance: reduction_options.KeyTolerance = None,
    count: reduction_options.KeyCount = None,
    max_angle: reduction_options.KeyMaxAngle = None,
    start: options.Start = None,
    end: options.End = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    source: documents.Source = None,
    as_json: options.Json = False,
) -> None:
    """Rank interpolators by their error on the frames between keys.

    By default every method runs, with every 10th frame as a key. A saved document brings its own keys,
    methods and range.
    """
    from mocapstudio.comparison.compare import compare_keyed
    from mocapstudio.interpolation.choices import choose_all
    from mocapstudio.interpolation.keying import choose_keys
    from mocapstudio.jobs.opening import Changes
    from mocapstudio.jobs.subjects import open_subject

    flags = Changes(
        methods=methods, every=every, keys=options.key_frames(keys), start=start, end=end, unit=unit
    )
    subject = open_subject(file, documents.reading(fps, positions, encoding, repair), source, flags)
    choices = () if subject.methods == [] else choose_all(subject.methods)
    subject = subject.keyed_by_error(flags, tolerance, count, max_angle)
    keying = choose_keys(subject.clip, subject.every, subject.keys, subject.start, subject.end)
    result = compare_keyed(subject.clip, keying, choices, subject.file_unit, subject.others)
    if as_json:
        console.show_json(result.to_dict())
    else:
        show_comparison(file.name, result)


def show_comparison(name: str, result: "Comparison") -> None:
    from rich import box
    from rich.table import Table

    from mocapstudio.comparison.columns import length_format

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right")
    table.add_column("method")
    for heading in ("position\nmean", "RMS", "worst", "rotation\nmean", "worst"):
        table.add_column(heading, justify="right")
    table.add_column("worst\njoint")
    table.add_column("frame", justify="right")
    length = length_format(score.position_mean for score in result.methods.values())
    for rank, (label, score) in enumerate(result.methods.items(), 1):
        table.add_row(
            str(rank),
            label,
            *(
                format(value, length)
                for value in (score.position_mean, score.position_rms, score.position_max)
            ),
            f"{score.rotation_mean:.3f}°",
            f"{score.rotation_max:.1f}°",
            printable(score.worst_joint),
            str(score.worst_frame),
            style="bold" if rank == 1 else None,
        )
    unit = "cm" if result.unit == "cm" else "file units"
    console.show(
        f"{printable(name)}, frames {result.start} to {result.end}: {counted(len(result.keys), 'key')}, "
        f"{counted(result.scored_frames, 'frame')} scored, in {unit}\n",
        table,
    )

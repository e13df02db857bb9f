"""What `mocapstudio compare` shows a person."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.table import Column, Table

from mocapstudio.cli import console
from mocapstudio.comparison.columns import length_format
from mocapstudio.comparison.compare import Comparison
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL, PER_JOINT
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.problems import counted, printable
from mocapstudio.report.wording import column_format, written


def table_of(*headings: str, text: Iterable[int]) -> Table:
    """The columns at the places in `text` hold words, and the rest numbers."""
    words = set(text)
    columns = (
        Column(heading, justify="left" if i in words else "right") for i, heading in enumerate(headings)
    )
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def show_comparison(name: str, result: Comparison) -> None:
    numbers = "position\nmean", "RMS", "worst", "rotation\nmean", "worst"
    table = table_of("#", "method", *numbers, "worst\njoint", "frame", "", text=(1, 7))
    length = length_format(score.position_mean for score in result.methods.values())
    for rank, (label, score) in enumerate(result.methods.items(), 1):
        table.add_row(
            str(rank),
            printable(label),
            *(
                format(value, length)
                for value in (score.position_mean, score.position_rms, score.position_max)
            ),
            f"{score.rotation_mean:.3f}°",
            f"{score.rotation_max:.1f}°",
            printable(score.worst_joint),
            str(score.worst_frame),
            "" if score.passes_through_keys else "*",
            style="bold" if rank == 1 else None,
        )
    unit = "cm" if result.unit == "cm" else "file units"
    console.show(
        f"{printable(name)}, frames {result.start} to {result.end}: {counted(len(result.keys), 'key')}, "
        f"{counted(result.scored_frames, 'frame')} scored, in {unit}\n",
        table,
    )
    if not all(score.passes_through_keys for score in result.methods.values()):
        console.show("\n* does not pass through every key")


def show_metrics(result: Comparison, metrics: Sequence[str]) -> None:
    rows = {label: {m: getattr(score, m) for m in metrics} for label, score in result.methods.items()}
    if set(metrics).intersection(OF_THE_ORIGINAL):
        rows[ORIGINAL] = dict(result.original)
    console.show("", _numbers("method", rows, metrics, result.unit))


def show_joints(result: Comparison, metrics: Sequence[str]) -> None:
    shown = [m for m in PER_JOINT if m in ("position_mean", "position_max", "rotation_mean", *metrics)]
    for label, score in result.methods.items():
        console.show(f"\n{printable(label)}\n", _numbers("joint", score.joints, shown, result.unit))


def _numbers(
    heading: str, rows: Mapping[str, Mapping[str, float | None]], metrics: Sequence[str], unit: str
) -> Table:
    table = table_of(heading, *(f"{m}\n{METRICS[m].unit_in(unit)}".strip() for m in metrics), text=[0])
    # Joints that barely move would otherwise set the number of digits.
    typical = {m: max((row.get(m) or 0.0 for row in rows.values()), default=0.0) / 30 for m in metrics}
    for name, row in rows.items():
        table.add_row(printable(name), *(written(row.get(m), column_format([typical[m]])) for m in metrics))
    return table

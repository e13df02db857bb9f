"""What `mocapstudio reduce` shows a person: progress, one file's summary, and a table for many."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mocapstudio.cli import console
from mocapstudio.problems import counted, printable

if TYPE_CHECKING:
    from mocapstudio.jobs.reducing_files import Summary


def _length(summary: "Summary", name: str) -> str:
    length = summary.figures[name]
    if summary.figures["unit"] == "cm":
        return f"{length:.4g} cm"
    real = f" ({length * summary.centimetres_each:.4g} cm)" if summary.centimetres_each else ""
    return f"{length:.4g} file units{real}"


def _share(share: float) -> str:
    return f"{100 * share:.3g}%"


def show_summary(name: str, summary: "Summary") -> None:
    figures = summary.figures
    frames = figures["end"] - figures["start"] + 1
    kept = (
        f"{figures['keys']:,} of {frames:,} poses" if figures["mode"] == "poses" else f"{figures['keys']:,}"
    )
    bound = "" if figures["tolerance"] is None else f", within {_length(summary, 'tolerance')}"
    rows = {
        "keys kept": f"{kept} ({_share(figures['key_share'])})",
        "numbers stored": f"{figures['numbers']:,}, against the source's {summary.source_numbers:,}",
        "worst position": f"{_length(summary, 'position_max')}, at {printable(figures['worst_joint'])} "
        f"on frame {figures['worst_frame']}",
        "between frames": _length(summary, "midpoint_max"),
        "worst rotation": f"{figures['rotation_max']:.2f}°",
        "time": f"{figures['seconds']:.2f} s",
    }
    if figures["output"]:
        rows["wrote"] = f"{printable(figures['output'])}, {counted(figures['bytes'], 'byte')}"
    console.show(
        f"{printable(name)}, frames {figures['start']} to {figures['end']}: "
        f"{figures['mode']}, {figures['method']}{bound}\n",
        *(f"{label:<16}{text}" for label, text in rows.items()),
    )


def show_table(summaries: Sequence["Summary"]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("file")
    for heading in ("keys", "kept", "numbers", "bytes", "worst position", "rotation", "time"):
        table.add_column(heading, justify="right")
    table.add_column("output")
    for summary in summaries:
        figures = summary.figures
        table.add_row(
            printable(figures["file"]),
            f"{figures['keys']:,}",
            _share(figures["key_share"]),
            f"{figures['numbers']:,}",
            f"{figures['bytes']:,}" if figures["output"] else "",
            _length(summary, "position_max"),
            f"{figures['rotation_max']:.1f}°",
            f"{figures['seconds']:.2f} s",
            printable(figures["output"] or ""),
        )
    console.show(table)

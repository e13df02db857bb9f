"""A reduction's figures, as a person reads them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mocapstudio.problems import counted, printable, quoted
from mocapstudio.reduction.sweep import Sweep
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """One file's result, without its motion, so that a batch of any size fits in memory."""

    name: str
    figures: dict[str, Any]  # what `--json` prints
    frames: int
    source_numbers: int
    centimetres_each: float | None  # of the figures' lengths, where known
    sweep: Sweep | None = None

    def to_dict(self) -> dict[str, Any]:
        return self.figures

    def __iter__(self) -> Iterator[Row]:
        yield self._in_a_row()

    def _in_a_row(self) -> Row:
        return flat_row(self.figures)

    def _shown(self) -> Iterator["str | Table"]:
        return summary_lines(self)


def flat_row(figures: dict[str, Any]) -> Row:
    row = {name: value for name, value in figures.items() if not isinstance(value, dict | list)}
    row |= {f"position_max_{name}": p["position_max"] for name, p in figures.get("players", {}).items()}
    row |= {"cleaning": cleaning["summary"]} if (cleaning := figures.get("cleaning")) else {}
    return row | {"foot_slide": (figures.get("foot_slide") or {}).get("distance")}


def _length(summary: Summary, length: float) -> str:
    if summary.figures["unit"] == "cm":
        return f"{length:.4g} cm"
    real = f" ({length * summary.centimetres_each:.4g} cm)" if summary.centimetres_each else ""
    return f"{length:.4g} file units{real}"


def _share(share: float) -> str:
    return f"{100 * share:.3g}%"


def summary_lines(summary: Summary) -> Iterator["str | Table"]:
    figures = summary.figures
    frames, animations = summary.frames, figures.get("animations", ())
    of_all = f" of {figures['source_keys']:,}" if animations else ""
    within = f" in {quoted(figures['worst_animation'])}" if animations[1:] else ""
    kept = (
        f"{figures['keys']:,} of {frames:,} poses"
        if figures["mode"] == "poses"
        else f"{figures['keys']:,}{of_all}"
    )
    bound = "" if figures["tolerance"] is None else f", within {_length(summary, figures['tolerance'])}"
    rows = {
        "keys kept": f"{kept} ({_share(figures['key_share'])})",
        "numbers stored": f"{figures['numbers']:,}, against the source's {summary.source_numbers:,}",
        "worst position": f"{_length(summary, figures['position_max'])}, "
        f"at {printable(figures['worst_joint'])} on frame {figures['worst_frame']}{within}",
        "between frames": _length(summary, figures["midpoint_max"]),
        "worst rotation": f"{figures['rotation_max']:.2f}°",
    }
    if cleaning := figures["cleaning"]:
        rows = {"cleaned first": cleaning["summary"], **rows}
    if animations:
        del rows["numbers stored"]
        sizes = f"{figures['animation_bytes']:,}, from {figures['source_animation_bytes']:,}"
        rows = {"animation bytes": sizes, **rows, "skin": f"within {_length(summary, figures['skin_max'])}"}
    if slide := figures["foot_slide"]:
        where = f"at {printable(slide['joint'])}, planted from frame {slide['frame']}"
        where += f" in {quoted(slide['animation'])}" if animations[1:] else ""
        rows["worst foot slide"] = f"{_length(summary, slide['distance'])}, {where}"
    if costs := figures["resampling"]:
        alone = f"{figures['fps']:g} fps alone"
        rows[alone] = f"{_length(summary, costs['rate_alone'])} off on the clip's own frames"
        rows["with reduction"] = f"{_length(summary, costs['total'])} off on those frames"
    for player in figures["players"].values():
        rows[f"in {player['program']}"] = _in_player(summary, player)
    rows["time"] = f"{figures['seconds']:.2f} s"
    if figures["output"]:
        rows["wrote"] = f"{printable(figures['output'])}, {counted(figures['bytes'], 'byte')}"
        rows["wrote"] += f", from {figures['source_bytes']:,}" if animations else ""
    what = f"frames {figures['start']} to {figures['end']}"
    if animations:
        what = (
            counted(len(animations), "animation")
            if animations[1:]
            else f"{quoted(animations[0]['name'])}, {what}"
        )
    yield from (
        f"{printable(summary.name)}, {what}: {figures['mode']}, {figures['method']}{bound}\n",
        *([_animation_table(summary), ""] if animations[1:] else ()),
        *(f"{label:<18}{text}" for label, text in rows.items()),
        *_advice([summary]),
    )


def _animation_table(summary: Summary) -> "Table":
    table = table_of("animation", "keys", "of", "bytes", "of", "joints within", "skin within", text=(0,))
    for each in summary.figures["animations"]:
        counts = (each[name] for name in ("keys", "source_keys", "animation_bytes", "source_animation_bytes"))
        lengths = (_length(summary, each[name]) for name in ("position_max", "skin_max"))
        table.add_row(printable(each["name"]), *(f"{count:,}" for count in counts), *lengths)
    return table


def _in_player(summary: Summary, player: dict[str, Any]) -> str:
    if player["position_max"] is None:
        return "not for it: the file is compressed for the web"
    evidence = "run in our tests" if player["evidence"] == "run" else "only modelled"
    verdict = "" if player["within_bounds"] else ", OUT OF BOUNDS"
    assumed = "" if player["import_fps"] is None else f", imported at {player['import_fps']:g} fps"
    if verdict and player["import_fps"] not in (None, summary.figures["fps"]):
        assumed += " (--for godot resamples to that)"
    return f"{_length(summary, player['position_max'])}{verdict}{assumed}; {evidence}"


def _advice(summaries: Sequence[Summary]) -> list[str]:
    players = (player for summary in summaries for player in summary.figures["players"].values())
    return list(dict.fromkeys(f"\nIn {p['program']}: {p['advice']}" for p in players if p["advice"]))


def summary_table(summaries: Sequence[Summary]) -> Iterator["str | Table"]:
    headings = "keys", "kept", "numbers", "bytes", "worst position", "rotation", "time"
    table = table_of("file", *headings, "output", text=(0, 8))
    for summary in summaries:
        figures = summary.figures
        table.add_row(
            printable(figures["file"]),
            f"{figures['keys']:,}",
            _share(figures["key_share"]),
            f"{figures['numbers']:,}",
            f"{figures['bytes']:,}" if figures["output"] else "",
            _length(summary, figures["position_max"]),
            f"{figures['rotation_max']:.1f}°",
            f"{figures['seconds']:.2f} s",
            printable(figures["output"] or ""),
        )
    yield table
    cleanings = (summary.figures["cleaning"] for summary in summaries)
    yield from dict.fromkeys(f"cleaned first: {cleaning['summary']}" for cleaning in cleanings if cleaning)
    yield from _advice(summaries)

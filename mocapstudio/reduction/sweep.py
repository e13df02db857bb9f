"""Keys kept against tolerance, around one result."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import Tick, reporting_to, silent, within
from mocapstudio.reduction.reduce import reduce_task
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.reduction.settings import Settings
from mocapstudio.reduction.task import make_task

_FACTORS = (1 / 8, 1 / 4, 1 / 2, 2, 4, 8)


class Point(NamedTuple):
    tolerance: float  # in the sweep's unit
    keys: int
    key_share: float


class Sweep(NamedTuple):
    points: list[Point]  # by rising tolerance, `chosen` among them
    chosen: Point
    unit: str  # "cm" or "file units"
    label: str


def sweep(reduction: FittedKeys, tick: Tick = silent) -> Sweep:
    clip = reduction._task.clip
    return sweep_of(reduction, lambda settings, step: reduce_task(make_task(clip, settings), step), tick)


def sweep_of(reduction: FittedKeys, attempt: Callable[[Settings, Tick], FittedKeys], tick: Tick) -> Sweep:
    """Reductions with the same settings, from an eighth of the result's tolerance to eight times it."""
    task = reduction._task
    scale = task.file_unit.centimetres if task.file_unit else 1.0
    # A count has no tolerance, so its own worst error stands in.
    least = 1e-6 * (skeleton_span(task.source) or 1.0)
    middle = task.tolerance or max(reduction.position_max / task.report_scale, least)
    chosen = Point(middle * scale, reduction.keys, reduction.key_share)
    points = [chosen]
    for number, factor in enumerate(_FACTORS):
        step = within(tick, number / len(_FACTORS), (number + 1) / len(_FACTORS))
        settings = replace(task.settings, tolerance=middle * factor, count=None, ratio=None)
        with reporting_to(silent):  # the result itself has told all there is to tell
            other = attempt(settings, step)
        points.append(Point(middle * factor * scale, other.keys, other.key_share))
    unit = "cm" if task.file_unit else "file units"
    return Sweep(sorted(points), chosen, unit, f"{reduction.mode}, {reduction.method}")

"""The metrics by name, and what one method's scores look like. Lower is better for each."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from mocapstudio.problems import UsageError, near_match, quoted


class Metric(NamedTuple):
    title: str
    unit: str  # with {} for the unit of length

    def unit_in(self, length_unit: str) -> str:
        return self.unit.format("cm" if length_unit == "cm" else "file units")

    def heading(self, length_unit: str) -> str:
        return f"{self.title} ({self.unit_in(length_unit)})" if self.unit else self.title


METRICS = {
    "position_mean": Metric("mean position error", "{}"),
    "position_rms": Metric("RMS position error", "{}"),
    "position_max": Metric("worst position error", "{}"),
    "rotation_mean": Metric("mean rotation error", "°"),
    "rotation_max": Metric("worst rotation error", "°"),
    "root_relative_mean": Metric("root-relative error", "{}"),
    "velocity_mean": Metric("velocity error", "{}/s"),
    "jerk": Metric("jerk", "{}/s³"),
    "foot_skate": Metric("foot skate", "{}/frame"),
    "l2q": Metric("L2Q", ""),
    "l2p": Metric("L2P", ""),
    "npss": Metric("NPSS", ""),
}
# These describe a motion and are not errors, so they stand beside the original's.
OF_THE_ORIGINAL = ("jerk", "foot_skate")
PER_JOINT = tuple(METRICS)[:9]


class Measurements(Struct, frozen=True):
    """One motion's metrics on one clip. None is for a metric with nothing to measure, such as no feet."""

    metrics: dict[str, float | None]
    joints: dict[str, list[float | None]]  # for each of PER_JOINT, a value for each node that is scored
    worst_joint: str  # where and when `position_max` occurs
    worst_frame: int
    worst_from: int  # the first frame of the window in which it does
    worst_on_keys: float  # the largest position error on a key
    npss_weight: float  # the original's total power, by which several clips' NPSS are pooled


def metrics_named(texts: Iterable[str]) -> list[str]:
    """From lists with commas. 'all' is those beyond the position and rotation errors."""
    words = ",".join(texts).replace(",", " ").split()
    names = (
        name for w in words for name in (tuple(METRICS)[5:] if w.lower() == "all" else [metric_named(w)])
    )
    return list(dict.fromkeys(names))


def metric_named(text: str) -> str:
    name, known = text.strip().lower().replace("-", "_"), METRICS
    for spelling in (name, f"{name}_mean"):
        if spelling in known:
            return spelling
    hint = near_match(name, known) or f" (they are {', '.join(known)})"
    raise UsageError(f"there is no metric {quoted(text)}{hint}")

"""The metrics by name, and what one method's scores look like. Lower is better for each."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import UsageError, near_match, quoted

if TYPE_CHECKING:
    from mocapstudio.model.body import Body
    from mocapstudio.model.clip import Clip


class Metric(NamedTuple):
    """An entry in `METRICS` is all that a new metric needs.

    `measure(true, made, body)` gets some consecutive frames of the original and of a method's motion. It
    returns `(frames, nodes)`, or `(frames, 1)` for the whole figure, in file units and with NaN for nothing
    to measure. The values on scored frames are pooled. Up to three frames before those are there to look
    back on. The metrics with no `measure` share one pass over the poses, in `tally.py`.
    """

    title: str
    unit: str  # with {} for the unit of length
    measure: "Callable[[Clip, Clip, Body], Floats] | None" = None
    pooled: Literal["mean", "rms", "max"] = "mean"  # over frames, and then over joints
    per_joint: bool = True
    of_the_original: bool = False  # it describes a motion and is no error, so the original's is shown too

    def unit_in(self, length_unit: str) -> str:
        return self.unit.format("cm" if length_unit == "cm" else "file units")

    def heading(self, length_unit: str) -> str:
        return f"{self.title} ({self.unit_in(length_unit)})" if self.unit else self.title


METRICS = {
    "position_mean": Metric("mean position error", "{}"),
    "position_rms": Metric("RMS position error", "{}", pooled="rms"),
    "position_max": Metric("worst position error", "{}", pooled="max"),
    "rotation_mean": Metric("mean rotation error", "°"),
    "rotation_max": Metric("worst rotation error", "°", pooled="max"),
    "root_relative_mean": Metric("root-relative error", "{}"),
    "velocity_mean": Metric("velocity error", "{}/s"),
    "jerk": Metric("jerk", "{}/s³", of_the_original=True),
    "foot_skate": Metric("foot skate", "{}/frame", of_the_original=True),
    "l2q": Metric("L2Q", "", per_joint=False),
    "l2p": Metric("L2P", "", per_joint=False),
    "npss": Metric("NPSS", "", per_joint=False),
}
POSE_ERRORS = "position_mean", "position_rms", "position_max", "rotation_mean", "rotation_max"
OF_THE_ORIGINAL = tuple(name for name, metric in METRICS.items() if metric.of_the_original)
PER_JOINT = tuple(name for name, metric in METRICS.items() if metric.per_joint)


class Measurements(Struct, frozen=True):
    """One motion's metrics on one clip. None is for a metric with nothing to measure, such as no feet."""

    metrics: dict[str, float | None]
    joints: dict[str, list[float | None]]  # for each of PER_JOINT, a value for each node that is scored
    worst_joint: str  # where and when `position_max` occurs
    worst_frame: int
    worst_from: int  # the first frame of the window in which it does
    worst_on_keys: float  # the largest position error on a key
    npss_weight: float  # the original's total power, by which several clips' NPSS are pooled
    # Only a plugin or a prediction is audited for these.
    misses_keys: bool = False
    leaked: dict[
        str, int
    ] = {}  # on how many hidden frames its rotations, or translations, are the original's
    warnings: list[str] = []  # from reading a prediction's file


def metrics_named(texts: Iterable[str]) -> list[str]:
    """From lists with commas. 'all' is those beyond the position and rotation errors."""
    words = ",".join(texts).replace(",", " ").split()
    further = [name for name in METRICS if name not in POSE_ERRORS]
    names = (name for w in words for name in (further if w.lower() == "all" else [metric_named(w)]))
    return list(dict.fromkeys(names))


def metric_named(text: str) -> str:
    name, known = text.strip().lower().replace("-", "_"), METRICS
    for spelling in (name, f"{name}_mean"):
        if spelling in known:
            return spelling
    hint = near_match(name, known) or f" (they are {', '.join(known)})"
    raise UsageError(f"there is no metric {quoted(text)}{hint}")

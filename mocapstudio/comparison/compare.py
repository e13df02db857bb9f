"""The main job: key a clip, run several methods on the same keys, and rank them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mocapstudio.comparison.errors import Errors, measure
from mocapstudio.interpolation.choices import Choice, choose_all
from mocapstudio.interpolation.keying import KeyedMotion, Keying, choose_keys, require_frames_to_score
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import Unit, parse_unit
from mocapstudio.problems import MocapError


@dataclass(frozen=True, kw_only=True)
class Score:
    """One method's errors over the scored frames. Lengths are in the comparison's unit, angles in degrees."""

    position_mean: float
    position_rms: float
    position_max: float
    rotation_mean: float
    rotation_max: float
    worst_joint: str  # where and when `position_max` occurs
    worst_frame: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`methods` maps each method's name to its score, the lowest mean position error first."""

    keys: tuple[int, ...]
    scored_frames: int
    start: int
    end: int
    unit: str  # "cm", or "file" for the file's own unit
    methods: Mapping[str, Score]

    def to_dict(self) -> dict[str, Any]:
        """What `mocapstudio compare --json` prints."""
        return asdict(self) | {"keys": list(self.keys)}


def score(skeleton: Skeleton, distances: Errors, angles: Errors, unit: Unit | None) -> Score:
    scale = unit.centimetres if unit else 1.0
    if not math.isfinite(distances.rms * scale):
        raise MocapError("the clip's lengths are too large to compute with")
    node, frame = distances.worst
    return Score(
        position_mean=distances.mean * scale,
        position_rms=distances.rms * scale,
        position_max=distances.maximum * scale,
        rotation_mean=angles.mean,
        rotation_max=angles.maximum,
        worst_joint=skeleton.names[node],
        worst_frame=frame,
    )


def ranked(scores: Mapping[str, Score]) -> dict[str, Score]:
    """Best first. Methods that differ only by rounding error keep the order they came in."""

    def standing(label: str) -> tuple[float, ...]:
        return tuple(
            float(f"{mean:.9g}") for mean in (scores[label].position_mean, scores[label].rotation_mean)
        )

    return {label: scores[label] for label in sorted(scores, key=standing)}


def compare_keyed(
    clip: Clip,
    keying: Keying,
    choices: Sequence[Choice],
    unit: Unit | None,
    others: Mapping[str, Motion] | None = None,
) -> Comparison:
    """`others` are motions made in another way, to be scored on the same frames."""
    require_frames_to_score(clip, keying)
    frames = keying.scored_frames
    with np.errstate(all="ignore"):  # overflow is reported once, by `score`
        motions: dict[str, Motion] = {c.label: KeyedMotion(clip, keying.keys, c) for c in choices}
        motions |= others or {}
        measured = measure(clip, list(motions.values()), frames)
    scores = {
        name: score(clip.skeleton, *errors, unit) for name, errors in zip(motions, measured, strict=True)
    }
    return Comparison(
        keys=tuple(keying.keys.tolist()),
        scored_frames=len(frames),
        start=keying.start,
        end=keying.end,
        unit="cm" if unit else "file",
        methods=ranked(scores),
    )


def compare(
    clip: Clip,
    methods: str | Iterable[str] | None = None,
    *,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    tolerance: str | float | None = None,
    count: int | None = None,
    max_angle: float | None = None,
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
) -> Comparison:
    """Score `methods`, by default all, on the frames between keys. Keys are chosen as in `key`.

    In place of `every`, a `tolerance` or a `count` chooses the best whole poses as `reduce` does, with `keys`
    among them. They suit slerp if it is among the methods, and otherwise the first method.

    `unit` is the file's unit: 'mm', 'cm', 'dm', 'm', 'in', 'cmu' or a number of centimetres. With it, lengths
    are reported in centimetres.

    >>> mocapstudio.compare(clip, every=8).methods["quat-slerp"].position_mean
    """
    choices, file_unit = choose_all(methods), None if unit is None else parse_unit(unit)
    if (tolerance, count, max_angle) != (None, None, None):
        from mocapstudio.reduction.pose_keys import resolve_keys  # a plain comparison need not wait for it

        keys = resolve_keys(
            clip,
            [choice.label for choice in choices],
            every=every,
            keys=keys,
            tolerance=tolerance,
            count=count,
            max_angle=max_angle,
            start=start,
            end=end,
            unit=unit,
        )
    return compare_keyed(clip, choose_keys(clip, every, keys, start, end), choices, file_unit)

"""The frames around a worst case, small enough to go into a report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from mocapstudio.comparison.protocols import Scorer
from mocapstudio.comparison.windows import Windows
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.methods import BUILT_IN
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Motion
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.up_axis import AXES, turn_between

_REACH = 32  # frames on each side
MOST_NODES = 500  # a larger skeleton would swell the page
_MOST_METHODS = 5  # unless it is the worst case of more
_UNSEEN = -32768


class Moment(NamedTuple):
    """A frame of a clip, and what is to be shown around it."""

    frame: int
    first: int  # of its window
    methods: tuple[str, ...]


class Packed(Struct):
    steps: bytes  # (frames, nodes, 3) little-endian int16
    step: float


class Replay(Struct):
    """Lengths are in the results' unit, with Y up, from the middle of the original's motion."""

    first: int
    fps: float
    keys: list[int]
    names: list[str]
    parents: list[int]
    scored: list[int]
    floor: float
    motions: list[Packed]  # the original's, then the methods'


def moments(worst: Mapping[str, tuple[int, int]], means: Mapping[str, float]) -> dict[str, Moment]:
    """For each method's worst frame and its window, on one clip and spacing. Those close by share one.

    The places that are left go to the user's own methods, then to those with the lowest `means` there.
    """
    groups: dict[tuple[int, int], list[str]] = {}
    for method, (frame, first) in sorted(worst.items()):
        near = (at for at in groups if at[1] == first and abs(at[0] - frame) <= _REACH // 2)
        groups.setdefault(next(near, (frame, first)), []).append(method)
    rivals = sorted(means, key=lambda label: (label.partition(":")[0] in BUILT_IN, means[label], label))
    found: dict[str, Moment] = {}
    for (frame, first), own in groups.items():
        others = [method for method in rivals if method not in own][: max(_MOST_METHODS - len(own), 1)]
        found |= dict.fromkeys(
            own, Moment(frame, first, (others[0], *own, *others[1:]) if others else tuple(own))
        )
    return found


def replayed(
    scorer: Scorer, windows: Windows, moment: Moment, entrants: Mapping[str, Choice | Sequence[Motion]]
) -> Replay:
    clip, body, first, keys = scorer.clip, scorer.body, moment.first, moment.first + windows.keys
    begin = max(moment.frame - _REACH, keys[0], scorer.start)
    end = min(moment.frame + _REACH, keys[-1], scorer.end)
    frames = np.arange(begin, end + 1)
    with np.errstate(all="ignore"):
        made = [scorer.scored_motion(windows, first, entrants[method]) for method in moment.methods]
        poses = [clip.at(frames), *(motion.at(frames - first) for motion in made)]
        upright = body.scale * turn_between(AXES[body.up], "Y").T
        positions = [each.positions() @ upright for each in poses]
    middle = np.nan_to_num(positions[0]).mean(axis=(0, 1))
    return Replay(
        first=int(begin),
        fps=frame_rate(clip.frame_time),
        keys=keys[(keys >= begin) & (keys <= end)].tolist(),
        names=list(clip.skeleton.names),
        parents=clip.skeleton.parents.tolist(),
        scored=list(map(int, body.nodes)),
        floor=float(body.scale * body.floor - middle[1]),
        motions=[_packed(each - middle) for each in positions],
    )


def _packed(points: Floats) -> Packed:
    is_seen = np.isfinite(points).all(axis=-1, keepdims=True)
    step = float(np.abs(np.where(is_seen, points, 0)).max()) / 32767 or 1.0
    return Packed(np.where(is_seen, np.rint(points / step), _UNSEEN).astype("<i2").tobytes(), step)

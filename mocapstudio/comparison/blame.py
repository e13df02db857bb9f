"""Tracing a node's position error to the joint that makes it, and that joint's error to a reason.

Only the motion is looked at, never the method's name, so plugins and predictions are explained too.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from mocapstudio.comparison.columns import amount, length_unit
from mocapstudio.interpolation.choices import Choice, choose
from mocapstudio.interpolation.keying import KeyedMotion
from mocapstudio.interpolation.methods import UNWRAP, Method
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model import kinematics
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms, layout_of
from mocapstudio.model.faults import joint_faults
from mocapstudio.model.skeleton import lineage
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import skeleton_span

Part = Literal["rotation", "position", "scale"]
Reason = Literal["wrap", "gimbal_lock", "glitch", "fast_motion"]

_PARTS: tuple[Part, ...] = "rotation", "position", "scale"  # in the order of `Transforms`
_ROUNDING = 1e-7  # of the figure's size
_LEAST_ANGLE = 1e-6  # degrees
_NEAR_LOCK = 30.0  # degrees from it: there the outer angles must turn twice as fast as the joint
_KEYS_AROUND, _FRAMES_AROUND = 6, 30  # as many as have a say in a curve, and in whether a frame is a glitch
_SAMPLES = 9  # frames of a gap on which curves are compared
# Each curve through Euler angles, and the same curve through quaternions.
_CURVES = {"linear": "slerp", "cardinal": "catmull-rom", "bezier": "bezier", "bspline": "bspline"}


@dataclass(frozen=True)
class Blame:
    """What makes one node's error on one frame. Lengths are in the comparison's unit."""

    joint: str  # the node or the ancestor whose own error, with every other joint right, moves it most
    part: Part  # what of that joint does most of it
    distance: float  # how far that joint moves the node
    error: float  # of that part: in degrees, a length, or a difference of scale
    reason: Reason | None  # None where none of these is the cause
    explanation: str  # all of this in words

    @property
    def why(self) -> str:
        """The end of the explanation, which gives the reason."""
        return self.explanation.rpartition(": ")[2]


def blame(
    clip: Clip, motion: Motion, frame: int, node: int, keys: Ints | None = None, unit: str | None = None
) -> Blame | None:
    """Why `motion` misplaces `node` on `frame`, or None if it does not. `keys` are those it was made from."""
    true, made = clip.at(np.array([frame])), motion.at(np.array([frame]))
    chain = lineage(clip.skeleton.parents, node)[::-1]
    moved = _moved(true, made, node, [(joint, _PARTS) for joint in chain])
    if not moved.max() > _ROUNDING * skeleton_span(clip):
        return None
    joint = chain[int(moved.argmax())]
    part = _PARTS[int(_moved(true, made, node, [(joint, (each,)) for each in _PARTS]).argmax())]
    found = own_blame(clip, motion, frame, joint, part, keys, unit)
    return found and replace(found, distance=float(moved.max()) * length_unit(unit)[0])


def own_blame(
    clip: Clip, motion: Motion, frame: int, joint: int, part: Part, keys: Ints | None, unit: str | None
) -> Blame | None:
    """Why this part of `joint` is itself wrong, whatever that moves. Its `distance` is 0."""
    case = _Case(clip, motion, joint, part, frame, unit)
    if part == "rotation" and case.error < _LEAST_ANGLE:
        return None
    name, (reason, why) = clip.skeleton.names[joint], next(case.reasons(keys), (None, "no known reason"))
    words = f"the {part} of {name} is off by {case.size(case.error)}: {why}"
    return Blame(name, part, 0.0, case.error * case.scale, reason, words)


def _moved(true: Clip, made: Clip, node: int, swaps: list[tuple[int, tuple[Part, ...]]]) -> Floats:
    """How far `node` moves when, for each swap, just those parts of that joint are as `made` has them."""
    poses = Transforms._make(_values(true, slice(None), part).repeat(len(swaps), 0) for part in _PARTS)
    for row, (joint, parts) in enumerate(swaps):
        for part in parts:
            poses[_PARTS.index(part)][row, joint] = _values(made, joint, part)[0]  # type: ignore[index]
    places = kinematics.world_positions(true.skeleton, poses)[:, node]
    return np.linalg.norm(places - true.positions()[0, node], axis=-1)


def _values(poses: Clip, nodes: int | slice, part: Part) -> Floats:
    values = poses.transforms[_PARTS.index(part)]
    return (np.ones_like(poses.translations) if values is None else values)[:, nodes]


def _apart(a: Floats, b: Floats) -> Floats:
    """In degrees for quaternions."""
    is_rotation = a.shape[-1] == 4
    return np.degrees(quaternions.angle_between(a, b)) if is_rotation else np.linalg.norm(a - b, axis=-1)


def _joining(curve: str, rotation_curve: str | None = None, unwrap: bool = True) -> Choice:
    return Choice(Method(curve, "other", "", curve, rotation_curve), ((UNWRAP.name, unwrap),))


class _Mistake(NamedTuple):
    """A known way to go wrong: a method that makes it, and the same method without it."""

    reason: Reason
    words: str
    flawed: Choice
    sound: Choice
    keys: Ints


class _Case:
    """One part of one joint, which is wrong on one frame."""

    def __init__(
        self, clip: Clip, motion: Motion, joint: int, part: Part, frame: int, unit: str | None
    ) -> None:
        self._clip, self._motion, self._joint, self._part = clip, motion, joint, part
        self._frame = frame
        self.scale, self._unit = {"rotation": (1.0, "°"), "position": length_unit(unit), "scale": (1.0, "")}[
            part
        ]
        self._true, self._made = self._on(clip, [frame])[0], self._on(motion, [frame])[0]
        self.error = float(_apart(self._made, self._true))

    def size(self, value: float) -> str:
        return amount(value * self.scale, self._unit)

    def _on(self, motion: Motion, frames: Iterable[int]) -> Floats:
        return _values(motion.at(np.fromiter(frames, np.int64)), self._joint, self._part)

    def _made_by(self, choice: Choice, keys: Ints, frames: Iterable[int]) -> Floats:
        return self._on(KeyedMotion(self._clip, keys, choice), frames)

    def reasons(self, keys: Ints | None) -> Iterator[tuple[Reason | None, str]]:
        """Those that account for at least half of the error, the most particular first."""
        if keys is None or not keys[0] < self._frame < keys[-1]:
            yield from self._glitches(self._frame, self._frame)
            return
        gap = int(keys.searchsorted(self._frame, "right")) - 1
        before, after = keys[gap : gap + 2].tolist()
        yield from self._glitches(before, after)
        # Bézier segments count their keys in threes.
        near = keys[max(gap - _KEYS_AROUND, 0) // 3 * 3 : gap + 2 + _KEYS_AROUND]
        # On one frame, two curves could meet by chance.
        frames = [self._frame, *np.linspace(before, after, _SAMPLES).round().tolist()]
        for mistake in self._mistakes(keys, gap, near) if self._part == "rotation" else ():
            made = self._on(self._motion, frames)
            flawed, sound = (
                self._made_by(it, mistake.keys, frames) for it in (mistake.flawed, mistake.sound)
            )
            is_alike = 2 * _apart(made, flawed).sum() < _apart(made, sound).sum()
            if is_alike and _apart(sound[0], self._true) < min(float(_apart(flawed, sound)[0]), self.error):
                yield mistake.reason, mistake.words
        least, best = min(
            (float(_apart(self._made_by(choose(name), near, frames[:1])[0], self._true)), name)
            for name in ("quat-slerp", "quat-cubic")
        )
        if 2 * least >= self.error:
            path = self._on(self._clip, range(before, after + 1))
            travel = self.size(float(np.nansum(_apart(path[1:], path[:-1]))))
            verb = "turns through" if self._part == "rotation" else "travels"
            yield (
                "fast_motion",
                f"motion faster than the keys, as it {verb} {travel} from frame {before} to {after}",
            )
        elif least >= 0:  # NaN is a marker's gap
            yield None, f"the keys are enough, as {best} is off by only {self.size(least)} on them"

    def _glitches(self, before: int, after: int) -> Iterator[tuple[Reason, str]]:
        """In the capture: on the frame itself, on the key to either side, or a jump between those."""
        clip, frame, part = self._clip, self._frame, self._part
        first = max(before - _FRAMES_AROUND, int(before <= _FRAMES_AROUND and has_added_t_pose(clip)))
        frames = range(first, min(after + _FRAMES_AROUND, clip.frame_count))
        if part == "scale" or len(frames) < 4:
            return
        values = self._on(clip, frames)
        with np.errstate(all="ignore"):
            glitches, jumps, bursts = joint_faults(
                "", part, values, first, clip.frame_time, skeleton_span(clip)
            )
        spoilt, steps = {it.frame: it.size for it in glitches}, {it.frame: it.size for it in jumps}
        for burst in bursts:
            size = min(steps.pop(burst.start), steps.pop(burst.end + 1))
            spoilt |= dict.fromkeys(range(burst.start, burst.end + 1), size)
        if 2 * spoilt.get(frame, 0) >= self.error:
            yield "glitch", f"a glitch in the capture, of {self.size(spoilt[frame])} on this frame"
        for key in (key for key in (before, after) if key in spoilt and key != frame):
            share = 1 - abs(frame - key) / (after - before)
            pull = max(share * spoilt[key], spoilt[key] - float(_apart(self._made, values[key - first])))
            if 2 * pull >= self.error:
                yield (
                    "glitch",
                    f"a glitch in the capture, of {self.size(spoilt[key])} on the key at frame {key}",
                )
        for at, size in steps.items():
            if before < at <= after and 2 * size >= self.error:
                yield "glitch", f"a glitch in the capture, which jumps by {self.size(size)} on frame {at}"

    def _mistakes(self, keys: Ints, gap: int, near: Ints) -> Iterator[_Mistake]:
        """Those that the keys around this gap leave room for."""
        clip, joint = self._clip, self._joint
        close = keys[max(gap - 1, 0) : gap + 3]
        columns = [column for column in layout_of(clip.skeleton).turn_columns[joint].tolist() if column >= 0]
        steps = np.diff(clip.at(close).coordinates[:, columns], axis=0)
        if len(wraps := np.argwhere(np.abs(steps) > 180)):
            step, slot = min(wraps.tolist(), key=lambda wrap: abs(wrap[0] - min(gap, 1)))
            words = (
                f"a wrap, as its {clip.skeleton.columns[columns[slot]][1].value} goes the long way round "
                f"from frame {close[step]} to {close[step + 1]}"
            )
            for curve in _CURVES:
                yield _Mistake("wrap", words, _joining(curve, unwrap=False), _joining(curve), near)
        if len(columns) == 3:
            middles = clip.at(slice(close[0], close[-1] + 1)).coordinates[:, columns[1]]
            if (nearest := (away := np.abs(middles % 180 - 90)).min()) < _NEAR_LOCK:
                words = (
                    f"gimbal lock, as its {clip.skeleton.columns[columns[1]][1].value} comes within "
                    f"{np.ceil(nearest):.0f}° of ±90° on frame {close[0] + away.argmin()}"
                )
                for curve, turning in _CURVES.items():
                    for unwrap in (True, False)[: 1 + bool(len(wraps))]:
                        yield _Mistake(
                            "gimbal_lock",
                            words,
                            _joining(curve, None, unwrap),
                            _joining(curve, turning),
                            near,
                        )
        so_far = keys[keys <= near[-1]]  # rotation vectors wind up from the first key on
        vectors = quaternions.continuous_rotation_vectors(clip.at(so_far).rotations[:, joint, None])
        if np.linalg.norm(vectors[max(gap - 1, 0) : gap + 3], axis=-1).max() > np.pi:
            words = "a wrap, as its rotation vector has wound past half a turn, and goes the long way round"
            for name in ("expmap-linear", "expmap-cubic"):
                yield _Mistake("wrap", words, choose(f"{name}:reparameterise=false"), choose(name), so_far)

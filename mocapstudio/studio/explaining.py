"""What the plots show of the method and the joint in focus, and the cause of its error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mocapstudio.comparison.blame import Blame, blame, own_blame
from mocapstudio.comparison.columns import amount, length_unit
from mocapstudio.comparison.series import Quantity, channels, node_errors, node_poses
from mocapstudio.document.layers import Layer, Reduced
from mocapstudio.interpolation.reach import within
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Motion
from mocapstudio.problems import capitalised
from mocapstudio.rendering.cast import Actor
from mocapstudio.rendering.preparing import Prepared
from mocapstudio.studio.derived import Derived
from mocapstudio.studio.focus import Focus
from mocapstudio.studio.studio import Studio

QUANTITIES: dict[Quantity, str] = {
    "euler": "Euler angles",
    "quaternion": "Quaternion",
    "speed": "Angular speed",
    "position": "World position",
}


@dataclass(frozen=True, eq=False)
class Channels:
    names: list[str]
    unit: str
    curves: dict[Layer, Floats]  # (frames, channels), the original's first


@dataclass(frozen=True, eq=False)
class Heat:
    frames: range
    joints: tuple[str, ...]
    errors: NDArray[np.float32]  # (frames, joints), with NaN for a marker's gap
    unit: str


class Verdict(NamedTuple):
    what: str
    why: str = ""
    cause: Blame | None = None  # for an error of position


def _actor(prepared: Prepared, label: str) -> Actor:
    return next(actor for actor in prepared.cast.actors if actor.layer.label == label)


class _Tables:
    """A row of numbers for each frame of some layers. A key edit renews only the rows near it."""

    def __init__(self) -> None:
        self._prepared: Prepared | None = None
        self._tables: dict[tuple[Layer, object], NDArray[Any]] = {}

    def of(
        self,
        prepared: Prepared,
        actors: list[Actor],
        what: object,
        work: Callable[[Motion, Ints], NDArray[Any]],
    ) -> list[NDArray[Any]]:
        """`what` tells one kind of `work` from another."""
        frames, tables = np.arange(prepared.document.original.frame_count), {}
        for actor in actors:
            old, stale = self._tables.get((actor.layer, what)), frames
            if self._prepared and old is not None:
                stale = frames[
                    within(self._prepared.changes(prepared.document, actor.layer, actor.motion), frames)
                ]
            if old is None or len(stale) == len(frames):
                table = work(actor.motion, frames)
            elif len(stale):
                (table := old.copy())[stale] = work(actor.motion, stale)
            else:
                table = old
            tables[actor.layer, what] = table
        self._prepared, self._tables = prepared, tables
        return list(tables.values())


class Explainer:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self.wanted_quantity: Quantity = "euler"
        self.heats_rotation = False  # whether the heat map shows each joint's own rotation error
        self._channels = Derived(studio, "channels", partial(_channels, _Tables()))
        self._heat = Derived(studio, "heat", partial(_heat, _Tables()))
        self._verdict = Derived(studio, "blame", _verdict)

    @property
    def label(self) -> str | None:
        """The method in focus, if any is scored."""
        scores, label = self._studio.prepared.scores, self._studio.focus.label
        return label if label in scores else max(scores, key=lambda x: scores[x].position_max, default=None)

    @property
    def joints(self) -> tuple[str, ...]:
        return self._studio.prepared.document.original.skeleton.names

    @property
    def joint(self) -> str:
        if (joint := self._studio.focus.joint) and joint in self.joints:
            return joint
        return self._studio.prepared.scores[label].worst_joint if (label := self.label) else self.joints[0]

    def choose(self, label: str | None = None, joint: str | None = None) -> None:
        self._studio.focus = Focus(label or self.label, joint or self.joint)

    def choose_worst_joint(self, label: str, frame: int) -> None:
        """Focus on the joint that this method has farthest off on this frame."""
        prepared = self._studio.prepared
        motion = _actor(prepared, label).motion
        errors = node_errors(prepared.document.clip, motion, np.array([frame]), False)
        self.choose(label, self.joints[int(np.nan_to_num(errors).argmax())])

    @property
    def quantities(self) -> list[Quantity]:
        """A node that cannot turn has only a position."""
        turning = self._studio.prepared.document.original.skeleton.turning
        return list(QUANTITIES) if self.joints.index(self.joint) in turning else ["position"]

    @property
    def quantity(self) -> Quantity:
        return self.wanted_quantity if self.wanted_quantity in self.quantities else "position"

    @property
    def channels(self) -> Channels | None:
        """Of the original and every scored motion. Like `heat` and `verdict`, it can be a moment late."""
        if not (prepared := self._studio.prepared).document.original.frame_count:
            return None
        return self._channels.of(prepared, self.joints.index(self.joint), self.quantity)

    @property
    def heat(self) -> Heat | None:
        label = self.label
        return self._heat.of(self._studio.prepared, label, self.heats_rotation) if label else None

    def verdict(self, of_rotation: bool) -> Verdict | None:
        """On the joint's place, or on its own rotation, at the playhead while that is at rest."""
        prepared, playback = self._studio.prepared, self._studio.playback
        if not (label := self.label) or playback.playing:
            return None
        frame = min(playback.frame, prepared.document.last_frame)
        return self._verdict.of(prepared, label, self.joints.index(self.joint), frame, of_rotation)


def _channels(tables: _Tables, prepared: Prepared, node: int, quantity: Quantity) -> Channels:
    original, *others = prepared.cast.actors
    actors = [original, *(actor for actor in others if actor.layer.label in prepared.errors)]
    poses = tables.of(prepared, actors, node, lambda motion, frames: node_poses(motion, frames, node))
    names, curves = channels(prepared.document.clip, node, quantity, poses)
    units = {"euler": (1.0, "°"), "speed": (1.0, "°/s"), "position": length_unit(prepared.document.unit)}
    scale, unit = units.get(quantity, (1.0, ""))
    return Channels(names, unit, {a.layer: c * scale for a, c in zip(actors, curves, strict=True)})


def _heat(tables: _Tables, prepared: Prepared, label: str, of_rotation: bool) -> Heat:
    clip, scored = prepared.document.clip, prepared.errors[label].frames
    work = partial(node_errors, clip, of_rotation=of_rotation)
    (errors,) = tables.of(prepared, [_actor(prepared, label)], of_rotation, work)
    scale, unit = (1.0, "°") if of_rotation else length_unit(prepared.document.unit)
    first, stop = int(scored[0]), int(scored[-1]) + 1
    return Heat(range(first, stop), clip.skeleton.names, errors[first:stop] * np.float32(scale), unit)


def _verdict(prepared: Prepared, label: str, node: int, frame: int, of_rotation: bool) -> Verdict:
    document, actor = prepared.document, _actor(prepared, label)
    clip, keys = document.clip, None if isinstance(actor.layer.source, Reduced) else document.keying.keys
    scale, unit = length_unit(document.unit)
    distance = scale * float(node_errors(clip, actor.motion, np.array([frame]), False)[0, node])
    if of_rotation:
        found = own_blame(clip, actor.motion, frame, node, "rotation", keys, document.unit)
    else:
        found = blame(clip, actor.motion, frame, node, keys, document.unit)
    if not found:
        state = "Not seen" if np.isnan(distance) else "No error"
        return Verdict(f"{state} on frame {frame}. Click where an error is, or press W, to see its cause.")
    lead = f"On frame {frame}," if of_rotation else f"{amount(distance, unit)} off on frame {frame}:"
    what = f"{lead} {found.explanation.removesuffix(f': {found.why}')}"
    return Verdict(what, capitalised(found.why), None if of_rotation else found)

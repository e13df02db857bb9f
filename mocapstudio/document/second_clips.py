"""Another clip on the stage, on its own skeleton, brought to the original's unit, up axis and clock."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.document.layers import Keyed, Source, Unscored
from mocapstudio.formats.files import located
from mocapstudio.interpolation.methods import FAMILIES
from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.maths import quaternions, turns
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.marker_sets import gathered
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import Unit, guess_unit, parse_unit, skeleton_span, spread_positions
from mocapstudio.model.up_axis import AXES, DIRECTIONS, Axis, guess_up_axis, turn_between
from mocapstudio.problems import MocapError, UsageError

# Where its file has it; setting out from the original's place and facing; or kept over the original.
Placing = Literal["file", "start", "together"]
MOST_OFFSET = 1e6  # seconds
_FLOOR_PERCENTILE = 15


@dataclass(frozen=True)
class SecondClip(Source):
    """It is shown and never scored. Before its first frame and after its last, it holds that pose."""

    name: str
    path: Path  # absolute
    reading: Reading
    clip: Clip
    offset: float = 0.0  # the original's time, in seconds, at which its frame 0 shows
    placing: Placing = "start"
    unit: str | None = None  # None for the file's own, or a guess
    up: Axis | None = None
    same_size: bool = False  # as the original, whatever their real sizes

    place = len(FAMILIES) + 3
    has_own_skeleton = True

    def __post_init__(self) -> None:
        if not self.clip.frame_count:
            raise MocapError(located(self.path, None, "this is a skeleton with no motion to show"))
        if not abs(self.offset) <= MOST_OFFSET:
            raise UsageError(f"a time offset is at most {MOST_OFFSET:,.0f} seconds, not {self.offset:g}")
        if self.unit is not None:
            parse_unit(self.unit)

    def __hash__(self) -> int:
        return hash(self.clip)

    @property
    def label(self) -> str:
        return self.name

    @cached_property
    def guessed_unit(self) -> Unit:
        return guess_unit(self.clip)

    @cached_property
    def guessed_up(self) -> Axis:
        return guess_up_axis(self.clip)

    def inputs(self, document: Keyed) -> object:
        return document.unit, document.stage.up, document.keying.start

    def scored_on(self, document: Keyed) -> Unscored:
        return Unscored()

    def moment(self, seconds: float) -> str:
        """Where it has got to at this time of the original."""
        frame = round((seconds - self.offset) / self.clip.frame_time)
        return "not begun" if frame < 0 else "ended" if frame >= self.clip.frame_count else f"frame {frame}"

    def scale(self, document: Keyed) -> float:
        """From its unit to the original's."""
        own = parse_unit(self.unit) if self.unit else self.guessed_unit
        unit = parse_unit(document.unit) if document.unit else guess_unit(document.clip)
        return own.centimetres / unit.centimetres

    def relative_size(self, document: Keyed) -> float:
        own, originals = skeleton_span(self.clip), skeleton_span(document.clip)
        return self.scale(document) * own / originals if own and originals else 1.0

    def shown_scale(self, document: Keyed) -> float:
        return self.scale(document) / (self.relative_size(document) if self.same_size else 1.0)

    def motion(self, document: Keyed) -> Clip:
        original, up = document.clip, document.stage.up
        own = (np.arange(original.frame_count) * original.frame_time - self.offset) / self.clip.frame_time
        own = np.where(np.abs(own - own.round()) < 1e-6, own.round(), own)  # or a gap would spread
        poses = poses_at(self.clip, np.maximum(own, int(has_added_t_pose(self.clip))))

        scale = self.shown_scale(document)
        own_up = self.up or self.guessed_up
        turn, rise = turns.from_matrix(turn_between(own_up, up)), DIRECTIONS[AXES.index(up)]
        if self.placing == "file":
            return _moved(poses, original.frame_time, scale, turn, np.zeros(3))

        start = document.keying.start
        now = slice(start, start + 1) if self.placing == "start" else slice(None)
        host, guest = Body(original, up=up), Body(self.clip, up=own_up)
        if all(len(body.feet) and not body.skeleton.is_marker_set for body in (host, guest)):
            ahead = quaternions.rotate(turn, _ahead(guest, poses, start))
            facing = turns.around(rise, ahead, _ahead(host, original, start))
            turn = quaternions.multiply(turns.about(rise, facing), turn)
        shift = _places(host, original.at(now)) - quaternions.rotate(
            turn, scale * _places(guest, poses.at(now))
        )
        shift += np.outer(_floor(host) - scale * _floor(guest) - shift @ rise, rise)
        return _moved(poses, original.frame_time, scale, turn, shift[:, None])


def _ahead(body: Body, poses: Clip, frame: int) -> Floats:
    return poses.at(slice(frame, frame + 1)).world_matrices()[0, body.root, :, :3] @ DIRECTIONS[body.forward]


def _places(body: Body, poses: Clip) -> Floats:
    """Of the hips, or of the middle of a set of markers."""
    positions = gathered(poses).positions()
    return positions.mean(axis=1) if body.skeleton.is_marker_set else positions[:, body.root]


def _floor(body: Body) -> float:
    heights = spread_positions(body.motion, 101)[:, body.skeleton.tips] @ DIRECTIONS[body.up]
    return float(np.percentile(heights.min(axis=1), _FLOOR_PERCENTILE))


def _moved(poses: Clip, frame_time: float, scale: float, turn: Floats, shift: Floats) -> Clip:
    tops = poses.skeleton.parents < 0
    rotations, translations = poses.rotations.copy(), scale * poses.translations
    rotations[:, tops] = quaternions.multiply(turn, rotations[:, tops])
    translations[:, tops] = quaternions.rotate(turn, translations[:, tops]) + shift
    return Clip.from_transforms(poses.skeleton, frame_time, Transforms(rotations, translations, poses.scales))

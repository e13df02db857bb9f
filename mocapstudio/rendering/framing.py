"""What cameras need to know of a motion: its size, its floor, and a steady centre to follow."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mocapstudio.document.viewing import Floor, Stage
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import gathered
from mocapstudio.model.roots import in_figures
from mocapstudio.model.skins import Skin
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.up_axis import AXES, DIRECTIONS, Axis, turn_between
from mocapstudio.problems import MocapError

# Turns that stand a file's axis upright; none of them mirrors.
UPRIGHT = {axis: turn_between(axis, "Y") for axis in AXES}
_DRAWN_SIZE = 170.0
_SKINNED_POSES = 15
_STEADYING_SECONDS = 0.25  # longer than a footfall's bounce, shorter than a change of course


@dataclass(frozen=True, eq=False)
class Framing:
    """All in file units, stood upright."""

    upright: Floats
    size: float  # about the figure's height
    aspect: float  # the width over the height of the room that it needs around its centre
    floor_height: float
    heading: float  # degrees about Y, from +Z, of the side of the path
    centres: Floats  # (frames, 3)
    lows: Floats  # (frames, 3): the corners of each frame's bounding box
    highs: Floats

    def floor(self, stage: Stage) -> Floor:
        return stage.fixed_floor or Floor(self.floor_height, self.size)

    def centre_at(self, frame: float) -> Floats:
        frame = min(max(frame, 0), len(self.centres) - 1)
        before, after = math.floor(frame), math.ceil(frame)
        return self.centres[before] + (frame - before) * (self.centres[after] - self.centres[before])

    def corners(self, start: int, end: int) -> Floats:
        """At most a few thousand points whose hull holds the figure on every frame of the range."""
        lows, highs = self.lows[start : end + 1], self.highs[start : end + 1]
        blocks = np.arange(0, len(lows), -(-len(lows) // 200))
        boxes = np.minimum.reduceat(lows, blocks), np.maximum.reduceat(highs, blocks)
        return np.concatenate([np.where([i & 1, i & 2, i & 4], *boxes) for i in range(8)])


def drawn_nodes(body: Body) -> Ints:
    """Every node but those above or beside the hips, which place a figure and may be far from it."""
    parents = body.skeleton.parents[body.roots]
    return np.setdiff1d(np.flatnonzero(in_figures(body.skeleton) | (parents < 0)), parents)


def frame_motion(clip: Clip, up: Axis, extents: Floats | None = None, skin: Skin | None = None) -> Framing:
    """`clip` needs at least one frame. For props, `extents` gives the sides of a box around each node."""
    clip = gathered(clip)
    upright, body = UPRIGHT[up], Body(clip, up=up)
    nodes = drawn_nodes(body) if extents is None else np.arange(len(clip.skeleton))
    # An added T-pose may stand anywhere, and must not drag the camera with it.
    first = int(has_added_t_pose(clip))
    frames = np.arange(clip.frame_count)
    lows, highs = np.empty((2, len(frames), 3))
    with np.errstate(all="ignore"):
        for chunk in in_chunks(frames, len(clip.skeleton)):
            points = clip.at(chunk).positions().transpose(1, 0, 2)[nodes] @ upright.T
            reach = np.zeros(3)
            if extents is not None:
                turned = np.abs(upright @ clip.at(chunk).world_matrices()[..., :3])
                reach = np.einsum("fnij,nj->nfi", turned, extents / 2)
            lows[chunk], highs[chunk] = (points - reach).min(axis=0), (points + reach).max(axis=0)
        if skin:  # which reaches beyond the joints, above all below the feet
            some = frames[first :: -(-len(frames) // _SKINNED_POSES)]
            posed = (skin.points(upright @ world) for world in clip.at(some).world_matrices())
            boxes = np.array([(points.min(axis=0), points.max(axis=0)) for points in posed])
            if np.abs(boxes).max() < 1e14:
                lows += np.median(boxes[:, 0] - lows[some], axis=0)
                highs += np.median(boxes[:, 1] - highs[some], axis=0)
    if not np.abs([lows, highs]).max() < 1e14:
        raise MocapError("the clip's lengths are too large to draw")

    middles = (lows + highs) / 2
    centres = np.concatenate(
        [middles[:first], _steadied(middles[first:], _STEADYING_SECONDS / clip.frame_time)]
    )
    reach = np.maximum(highs - centres, centres - lows)[first:]
    half_height, half_width = np.percentile([reach[:, 1], reach[:, ::2].max(axis=1)], 97, axis=1)
    size = float(2 * max(half_height, half_width / 1.6)) or 1.0
    some_poses = clip.at(frames[first :: -(-len(frames) // 100)])
    return Framing(
        upright=upright,
        size=size,
        aspect=float(np.clip(1.6 * half_width / size, 0.45, 1.3)),  # labels need room above, but not beside
        floor_height=float(np.percentile(lows[first:, 1], 15)) - (0.0 if skin else 0.008) * size,
        heading=_heading(some_poses, upright, body, nodes, centres[first:], size),
        centres=centres,
        lows=lows,
        highs=highs,
    )


def for_drawing(framing: Framing, is_empty: bool) -> Framing:
    """A drawn figure stands over height zero, and its size changes in steps, so the floor holds still."""
    if is_empty:
        room = np.tile([_DRAWN_SIZE / 2, _DRAWN_SIZE, 0.0], (len(framing.lows), 1))
        framing = replace(
            framing, size=_DRAWN_SIZE, lows=room * [-1, 0, 0], highs=room, centres=room * [0, 0.5, 0]
        )
    floor = float(framing.lows[:, 1].min())
    height = max(framing.size, min(float(framing.highs[:, 1].max()), 4 * framing.size))
    size = _DRAWN_SIZE * 2.0 ** math.ceil(math.log2(height / _DRAWN_SIZE) - 0.4)
    return replace(framing, size=size, heading=0.0, floor_height=0.0 if floor > -0.02 * size else floor)


def _steadied(path: Floats, frames: float) -> Floats:
    """Three running means, close to a Gaussian of this width. Steady travel stays steady to the ends."""
    half = min(round(frames), len(path) - 1)
    origin = path[0]
    path = path - origin
    for _ in range(3 if half else 0):
        padded = np.pad(path, ((half, half), (0, 0)), mode="reflect", reflect_type="odd")
        sums = np.concatenate([np.zeros((1, 3)), np.cumsum(padded, axis=0)])
        path = (sums[2 * half + 1 :] - sums[: -2 * half - 1]) / (2 * half + 1)
    return path + origin


def _heading(poses: Clip, upright: Floats, body: Body, nodes: Ints, centres: Floats, size: float) -> float:
    """Square to the path's long axis; on the spot, square to the body's. Of the two sides, its front."""
    spread = centres[:, ::2] - centres[:, ::2].mean(axis=0)
    if np.abs(spread).max() < 0.3 * size:
        points = (poses.positions()[:, nodes] @ upright.T)[..., ::2]
        spread = (points - points.mean(axis=1, keepdims=True)).reshape(-1, 2)
    side = np.linalg.eigh(spread.T @ spread)[1][:, 0] if spread.any() else np.array([0.0, 1.0])
    # A figure that walks along its path faces neither side, and then the side taken is the one from which
    # it travels left to right.
    forward = body.forward if len(body.feet) else AXES.index("Z")  # a hand or a prop has no front
    ahead = poses.world_matrices()[:, body.root, :, :3] @ DIRECTIONS[forward] @ upright.T
    facing = ahead[:, ::2].mean(axis=0) / (np.linalg.norm(ahead, axis=1).mean() or 1.0)
    travel = (centres[-1] - centres[0])[::2]
    rightward = np.sign(side[1] * travel[0] - side[0] * travel[1]) if np.abs(travel).max() > size else 0.0
    if side @ facing + 0.3 * rightward < 0:
        side = -side
    return math.degrees(math.atan2(side[0], side[1]))

"""Finding a figure's legs, and turning one so that its foot is in given places."""

from typing import NamedTuple

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, in_chunks
from mocapstudio.model.aligning import world_poses
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import layout_of
from mocapstudio.model.feet import separate_feet
from mocapstudio.model.units import bone_lengths, spread_positions
from mocapstudio.rig import solver

_SHORTEST_THIGH = 0.7  # of the shin
_ORIENTATION_WEIGHT = 0.02  # small, so that a leg that is too short lifts its heel before it slips
_HEIGHT_WEIGHT = 0.15  # once the knee is settled: a foot had better be a little high than slip
_MOST_STRAIGHTENING = 0.6  # of a knee's bend, since a knee that snaps straight pops
_KNEE_SECONDS = 0.02  # the spread of the Gaussian that smooths the change in a knee's bend
_FASTEST_TWIST = np.radians(2000)  # a second; at twice this, a knee keeps its own bend


class Leg(NamedTuple):
    hip: int
    knee: int
    ankle: int
    ball: int  # the node that is held first; the ankle itself, if it has nothing below it
    tip: int | None
    foot: list[int]

    @property
    def held(self) -> list[int]:
        return [self.ankle, self.ball, self.ball if self.tip is None else self.tip]


def find_legs(clip: Clip) -> list[Leg]:
    skeleton, body = clip.skeleton, Body(clip)
    lengths, feet, legs = bone_lengths(skeleton, spread_positions(clip, 9)), separate_feet(body), []
    ways = [[foot[0]] for foot in feet]
    for way in ways:
        while way[-1] != body.roots[way[0]]:
            way.append(int(skeleton.parents[way[-1]]))
    for foot, way in zip(feet, ways, strict=True):
        shared = {way[-1], *(node for other in ways if other is not way for node in other)}
        above_ankle = dict(zip(way[1:], np.cumsum(lengths[way[:-1]]).tolist(), strict=True))
        joints = [node for node in way[1:] if node not in shared and node in skeleton.turning]
        if len(joints) < 2:
            continue
        # By lengths, since rigs put twist bones and pelvis bones among these.
        whole = above_ankle[joints[-1]]
        knee = min(joints[:-1], key=lambda node: abs(2 * above_ankle[node] - whole))
        shin = above_ankle[knee]
        hip = next((node for node in joints if above_ankle[node] > (1 + _SHORTEST_THIGH) * shin), joints[-1])
        ball = next((node for node in foot if node in body.feet), foot[-1])
        below = [node for node in skeleton.children[ball] if lengths[node] and ball in skeleton.turning]
        if 0 < shin < above_ankle[hip]:
            legs.append(Leg(hip, knee, foot[0], ball, below[0] if below and ball != foot[0] else None, foot))
    return legs


def reaching(clip: Clip, legs: list[Leg], wanted: Floats, up: Floats) -> dict[int, Floats]:
    """What joints turn by, after their own rotations, to put each leg's `held` nodes where `wanted`."""
    turns: dict[int, Floats] = {}
    rotations, places = np.empty(clip.rotations.shape), np.empty(clip.translations.shape)
    for run in in_chunks(np.arange(clip.frame_count), len(clip.skeleton)):
        rotations[run], places[run] = world_poses(clip.at(run))
    for leg, paths in zip(legs, wanted, strict=True):
        turns |= _turns(clip, leg, rotations, places, paths, up)
    return {node: turn for node, turn in turns.items() if node in clip.skeleton.turning}


def _hinges(clip: Clip, node: int) -> list[Floats]:
    """The axes that a joint may turn about, each `(frames, 3)`, in its own turned frame."""
    layout = layout_of(clip.skeleton)
    count = int((layout.turn_columns[node] >= 0).sum())
    own = np.eye(3) if count == 3 else layout.turn_axes[node, : max(count, 1)]  # zero, if it cannot turn
    axes = [np.tile(axis, (clip.frame_count, 1)) for axis in own]
    if count == 2:  # the first is fixed to the parent
        fixed = quaternions.rotate(clip.skeleton.rest_rotations[node], own[0])
        axes[0] = quaternions.rotate(quaternions.conjugate(clip.rotations[:, node]), fixed)
    return axes


def _turns(
    clip: Clip, leg: Leg, rotations: Floats, places: Floats, wanted: Floats, up: Floats
) -> dict[int, Floats]:
    from scipy.ndimage import gaussian_filter1d

    ankle, ball, tip = wanted.swapaxes(0, 1)
    thigh, shin, foot = np.diff(places[:, [leg.hip, leg.knee, leg.ankle, leg.ball]], axis=1).swapaxes(0, 1)
    length = float(np.mean(np.linalg.norm(thigh, axis=1) + np.linalg.norm(shin, axis=1)))
    axes = {node: _hinges(clip, node) for node in (leg.hip, leg.knee, leg.ankle)}
    normals = np.cross(thigh, shin)
    usual = quaternions.rotate(quaternions.conjugate(rotations[:, leg.knee]), normals).mean(axis=0)
    if axes[leg.knee][2:] and (size := np.linalg.norm(usual)) > 1e-9 * length**2:
        axes[leg.knee] = [np.tile(usual / size, (clip.frame_count, 1))]  # a hinge, whatever its channels

    # The chain is laid out in the world as it stands, so every hinge starts from zero.
    rows = [(node, axis) for node, each in axes.items() for axis in each]
    tables = np.zeros((clip.frame_count, len(rows), solver.WIDTH))
    tables[..., [solver.KIND, solver.TURN + 3]] = solver.HINGE, 1.0
    tables[..., solver.LOW :] = -np.inf, np.inf, 1.0, 1.0, 1.0
    bones, abouts = (
        {leg.knee: thigh / length, leg.ankle: shin / length},
        tables[..., solver.AXIS : solver.LOW],
    )
    for row, (node, axis) in enumerate(rows):
        tables[:, row, solver.OFFSET : solver.TURN] = bones.pop(node, 0.0)
        abouts[:, row] = quaternions.rotate(rotations[:, node], axis)
        if not axis.any():
            tables[:, row, solver.LOW : solver.SCALE] = 0.0
        elif node == leg.knee and not axes[node][1:]:
            bend = np.arctan2(quaternions.dot(normals, abouts[:, row]), quaternions.dot(thigh, shin))
            side = 1 if bend.sum() >= 0 else -1
            limit = solver.LOW if side > 0 else solver.HIGH
            tables[:, row, limit] = -side * _MOST_STRAIGHTENING * np.maximum(side * bend, 0)

    def solved(space: Floats) -> Floats:
        target, weight = (ball - places[:, leg.hip]) @ space / length, _ORIENTATION_WEIGHT * bool(foot.any())
        goal = solver.Goal(space, foot / length, target, _arc(foot, ball - ankle), 1.0, weight)
        return solver.follow(tables, goal)[..., :1]

    # Near straight, a millimetre is degrees at the knee. So its change is smoothed, and then fixed.
    knee = [row for row, (node, _) in enumerate(rows) if node == leg.knee]
    bends = gaussian_filter1d(solved(np.eye(3))[:, knee], _spread(clip.frame_time), axis=0)
    bends *= _steadiness(abouts[:, knee[0]], clip.frame_time)[:, None, None]
    tables[:, knee, solver.LOW : solver.SCALE] = bends
    angles = solved(np.eye(3) - (1 - _HEIGHT_WEIGHT) * np.outer(up, up))

    turns, whole = dict.fromkeys(axes, quaternions.IDENTITY), quaternions.IDENTITY
    for row, (node, axis) in enumerate(rows):
        turns[node] = quaternions.multiply(
            turns[node], quaternions.from_rotation_vectors(axis * angles[:, row])
        )
        whole = quaternions.multiply(
            whole, quaternions.from_rotation_vectors(abouts[:, row] * angles[:, row])
        )
    if leg.tip is not None:
        toe = rotations[:, leg.ball]
        now = quaternions.rotate(quaternions.conjugate(toe), places[:, leg.tip] - places[:, leg.ball])
        wanted = quaternions.rotate(quaternions.conjugate(quaternions.multiply(whole, toe)), tip - ball)
        turns[leg.ball] = _arc(now, wanted)
    return turns


def _steadiness(hinge: Floats, frame_time: float) -> Floats:
    """1, but less around a whirl of the knee's axis.

    A capture may twist a straight leg unseen, and a bend added there would swing the knee round with it.
    """
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d

    rates = np.linalg.norm(np.diff(hinge, axis=0, prepend=hinge[:1]), axis=-1) / frame_time
    spread = _spread(frame_time)
    whirl = maximum_filter1d(np.clip(rates / _FASTEST_TWIST - 1, 0, 1), 2 * round(spread) + 1)
    return 1 - gaussian_filter1d(whirl, spread)


def _spread(frame_time: float) -> float:
    """In frames. A filter's time and memory grow with it, and a file may state any rate."""
    return min(_KNEE_SECONDS / frame_time, 1000.0)


def _arc(start: Floats, end: Floats) -> Floats:
    """The least rotations from some directions to others."""
    lengths = np.linalg.norm(start, axis=-1) * np.linalg.norm(end, axis=-1)
    halfway = np.column_stack([np.cross(start, end), lengths + quaternions.dot(start, end)])
    return quaternions.normalised(halfway)

"""Holding feet still while they are planted, by inverse kinematics on the legs alone."""

from typing import NamedTuple

import numpy as np

from mocapstudio.cleaning.revising import editable, first_moving_frame, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, in_chunks, runs_of
from mocapstudio.model.aligning import world_poses
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import layout_of
from mocapstudio.model.feet import contact_frames, separate_feet
from mocapstudio.model.units import bone_lengths, skeleton_span, spread_positions
from mocapstudio.model.up_axis import DIRECTIONS
from mocapstudio.problems import UsageError, warn
from mocapstudio.rig import solver

_RELEASE = 0.25  # seconds, over which a foot goes back to its own path
_FARTHEST_HELD = 0.02  # of the skeleton's span: a heel or a toe that strays further is pivoting
_ORIENTATION_WEIGHT = 0.02  # small, so that a leg that is too short lifts its heel before it slips
_MOST_STRAIGHTENING = 0.6  # of a knee's bend, since a knee that snaps straight pops
_SHORTEST_THIGH = 0.7  # of the shin
_CLEARANCE = 0.013  # of the span: 3 cm for an adult, to which a ball that scrapes along the floor is lifted
_SCRAPING = 0.05  # of the span a second
_LIFTING = 0.04  # seconds; a lift is spread over twice this, on either side
_FLOOR_PERCENTILE = 5
_LEAST_PLANTED = 0.35  # of the frames with a foot on the floor
_UNDER = 1e-9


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


def lock_feet(clip: Clip, contacts: Bools | None = None, up: Floats | None = None) -> Clip:
    """`clip` with each node of a foot still through each of its `contacts`, `(frames, nodes)`.

    By default they are the clip's own `contact_frames`. Only hips, knees, ankles and toes turn.
    """
    if clip.skeleton.is_marker_set:
        raise UsageError("--lock-feet turns the joints of legs, and a marker set has none")
    if not (legs := find_legs(clip)):
        raise UsageError("--lock-feet needs a leg with a hip, a knee and a foot, and none was found")
    up = DIRECTIONS[Body(clip).up] if up is None else up
    contacts = contact_frames(clip, up) if contacts is None else contacts
    if contacts.shape != (clip.frame_count, len(clip.skeleton)):
        raise UsageError("contacts need a row for each frame and a column for each node")
    first, transforms = first_moving_frame(clip), editable(clip)
    positions, span = clip.positions(), skeleton_span(clip)
    lowest = (positions[first:, [leg.ball for leg in legs]] @ up).min(axis=1)
    is_down = lowest < np.percentile(lowest, _FLOOR_PERCENTILE) + _CLEARANCE * span
    if is_down.any() and contacts[first:][is_down].any(axis=1).mean() < _LEAST_PLANTED:
        warn("the feet are seldom planted, as on a treadmill or in a clip that is in place, so none is locked")
        return clip
    places = _wanted_places(positions[first:] / span, contacts[first:], legs, up, clip.frame_time) * span
    for leg, wanted in zip(legs, places, strict=True):
        wanted = np.concatenate([positions[:first, leg.held], wanted])
        ankle, ball, tip = wanted.swapaxes(0, 1)
        axes = _hinge_axes(clip, leg, positions)
        strays = np.abs(wanted - positions[:, leg.held]).max(axis=(1, 2))
        for frames in in_chunks(np.flatnonzero(strays > _UNDER * span), len(clip.skeleton)):
            own = {node: each[frames] for node, each in axes.items()}
            turns = _turns(clip.at(frames), leg, own, ankle[frames], ball[frames], tip[frames])
            for node, turn in turns.items():
                transforms.rotations[frames, node] = quaternions.multiply(clip.rotations[frames, node], turn)
    return revised(clip, transforms)


def _wanted_places(positions: Floats, contacts: Bools, legs: list[Leg], up: Floats, frame_time: float) -> Floats:
    """`(legs, frames, 3, 3)`: for the nodes that each has `held`. Lengths are in spans."""
    level, release = positions * (up == 0), max(_RELEASE / frame_time, 2)
    heights = np.array([positions[:, leg.ball] @ up for leg in legs])
    floor, contacts = np.percentile(heights.min(axis=0), _FLOOR_PERCENTILE), contacts.copy()
    places = np.array([positions[:, leg.held] for leg in legs])
    for leg, paths, height in zip(legs, places, heights, strict=True):
        # A ball that comes down beside a planted heel is held from then on, and not lifted with that heel.
        contacts[:, leg.ball] |= (height < floor + _CLEARANCE) & contacts[:, leg.foot].any(axis=1)
        shift = _foot_shift(level, contacts, leg, release)
        for n, node in enumerate(leg.held):
            paths[:, n] += shift + _hold(level[:, node] + shift, contacts[:, node], release, _FARTHEST_HELD)
    balls = places[:, :, 1] * (up == 0)
    speeds = np.linalg.norm(np.diff(balls, axis=1, prepend=balls[:, :1]), axis=-1) / frame_time
    for _ in range(3):  # where the lowest moments were scrapes, the floor is higher than it seemed
        lifts = _lifts(floor + _CLEARANCE - heights, speeds, frame_time)
        floor = np.percentile((heights + lifts).min(axis=0), _FLOOR_PERCENTILE)
    return places + lifts[..., None, None] * up


def _foot_shift(positions: Floats, contacts: Bools, leg: Leg, release: float) -> Floats:
    """What undoes the steps of the ball while that is planted, and otherwise of any node that is."""
    stays = contacts[1:, leg.foot] & contacts[:-1, leg.foot]
    is_ball = np.array(leg.foot) == leg.ball
    weights = np.where(stays[:, is_ball], is_ball, stays).astype(float)
    steps = np.einsum("fn,fnk->fk", weights, np.diff(positions[:, leg.foot], axis=0))
    steps /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    slid = np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0)
    return _hold(slid, contacts[:, leg.foot].sum(axis=1) > 0, release, np.inf)


def _hold(path: Floats, is_planted: Bools, release: float, farthest: float) -> Floats:
    """What takes `path` to its mean in each contact, and eases off on either side."""
    shift, runs = np.zeros_like(path), runs_of(is_planted)
    for run in runs:
        shift[run] = path[run].mean(axis=0) - path[run]
    sizes = np.linalg.norm(shift, axis=1, keepdims=True)
    shift /= np.maximum(sizes / farthest, 1)
    for run in runs_of(~is_planted):
        is_between = run.start > 0 and run.stop < len(path)
        reach = min(release, run.stop - run.start + 1) if is_between else release
        for edge in (run.start - 1, run.stop):
            if 0 <= edge < len(path):
                away = np.minimum(np.abs(np.arange(run.start, run.stop) - edge) / reach, 1)[:, None]
                shift[run] += shift[edge] * (1 - away * away * (3 - 2 * away))
    return shift


def _lifts(depths: Floats, speeds: Floats, frame_time: float) -> Floats:
    """A smooth rise that is at least the depth, wherever a ball moves."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    needed = np.clip(depths, 0, 2 * _CLEARANCE) * np.minimum(speeds / _SCRAPING, 1)
    reach = round(_LIFTING / frame_time / 2)
    lift = maximum_filter1d(needed, 4 * reach + 1)
    return uniform_filter1d(uniform_filter1d(lift, 2 * reach + 1), 2 * reach + 1)


def _hinge_axes(clip: Clip, leg: Leg, positions: Floats) -> dict[int, Floats]:
    """For the hip, knee and ankle, `(frames, axes, 3)`: what each may turn about, in its own turned frame."""
    layout, found = layout_of(clip.skeleton), {}
    for node in (leg.hip, leg.knee, leg.ankle):
        count = int((layout.turn_columns[node] >= 0).sum())
        found[node] = np.tile(
            np.eye(3) if count == 3 else layout.turn_axes[node, :count], (len(positions), 1, 1)
        )
        if count == 2:  # the first axis is the parent's
            fixed = quaternions.rotate(clip.skeleton.rest_rotations[node], layout.turn_axes[node, 0])
            found[node][:, 0] = quaternions.rotate(quaternions.conjugate(clip.rotations[:, node]), fixed)
    if (
        found[leg.knee].shape[1] == 3
    ):  # a knee is a hinge, whatever its channels: the way that it mostly bends
        rotations, places = world_poses(clip.at(np.linspace(0, clip.frame_count - 1, 100).astype(int)))
        normals = np.cross(*np.diff(places[:, [leg.hip, leg.knee, leg.ankle]], axis=1).swapaxes(0, 1))
        usual = quaternions.rotate(quaternions.conjugate(rotations[:, leg.knee]), normals).sum(axis=0)
        if (size := np.linalg.norm(usual)) > _UNDER:
            found[leg.knee] = np.tile(usual / size, (len(positions), 1, 1))
    return found


def _turns(
    poses: Clip, leg: Leg, axes: dict[int, Floats], ankle: Floats, ball: Floats, tip: Floats
) -> dict[int, Floats]:
    """What each joint must turn by, after its own rotation, for the foot's nodes to be at these places."""
    rotations, places = world_poses(poses)
    thigh, shin, foot = np.diff(places[:, [leg.hip, leg.knee, leg.ankle, leg.ball]], axis=1).swapaxes(0, 1)
    length = (np.linalg.norm(thigh, axis=1) + np.linalg.norm(shin, axis=1))[:, None]
    # The chain is laid out in the world as it stands, so every hinge starts from zero.
    rows = [(node, axis) for node, each in axes.items() for axis in each.swapaxes(0, 1)]
    rows += [(leg.ankle, np.zeros_like(foot))] * (rows[-1][0] != leg.ankle)  # one that cannot turn
    tables = np.zeros((poses.frame_count, len(rows), solver.WIDTH))
    tables[..., [solver.KIND, solver.TURN + 3]] = solver.HINGE, 1.0
    tables[..., solver.LOW :] = -np.inf, np.inf, 1.0, 1.0, 1.0
    bones = {leg.knee: thigh / length, leg.ankle: shin / length}
    for row, (node, axis) in enumerate(rows):
        tables[:, row, solver.OFFSET : solver.TURN] = bones.pop(node, 0.0)
        tables[:, row, solver.AXIS : solver.LOW] = about = quaternions.rotate(rotations[:, node], axis)
        if not axis.any():
            tables[:, row, solver.LOW : solver.SCALE] = 0.0
        elif node == leg.knee and axes[node].shape[1] == 1:
            bend = np.arctan2(quaternions.dot(np.cross(thigh, shin), about), quaternions.dot(thigh, shin))
            is_forward = bend.sum() >= 0
            slack = -_MOST_STRAIGHTENING * (np.maximum if is_forward else np.minimum)(bend, 0)
            tables[:, row, solver.LOW if is_forward else solver.HIGH] = slack
    goal = (foot / length, (ball - places[:, leg.hip]) / length, _arc(foot, ball - ankle))
    angles = solver.follow(tables, *goal, _ORIENTATION_WEIGHT if foot.any() else 0.0)[..., :1]

    turns, whole = dict[int, Floats](), quaternions.IDENTITY
    for row, (node, axis) in enumerate(rows):
        turn = quaternions.from_rotation_vectors(axis * angles[:, row])
        turns[node] = quaternions.multiply(turns.get(node, quaternions.IDENTITY), turn)
        about = tables[:, row, solver.AXIS : solver.LOW]
        whole = quaternions.multiply(whole, quaternions.from_rotation_vectors(about * angles[:, row]))
    if leg.tip is not None:
        toe = rotations[:, leg.ball]
        now = quaternions.rotate(quaternions.conjugate(toe), places[:, leg.tip] - places[:, leg.ball])
        wanted = quaternions.rotate(quaternions.conjugate(quaternions.multiply(whole, toe)), tip - ball)
        turns[leg.ball] = _arc(now, wanted)
    return {node: turn for node, turn in turns.items() if node in poses.skeleton.turning}


def _arc(start: Floats, end: Floats) -> Floats:
    """The least rotations from some directions to others."""
    lengths = np.linalg.norm(start, axis=-1) * np.linalg.norm(end, axis=-1)
    halfway = np.column_stack([np.cross(start, end), lengths + quaternions.dot(start, end)])
    return quaternions.normalised(halfway)

"""Holding feet still while they are planted, by inverse kinematics on the legs alone."""

import numpy as np

from mocapstudio.cleaning.legs import Leg, find_legs, reaching
from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, runs_of
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import contact_frames
from mocapstudio.model.roots import main_root
from mocapstudio.model.t_pose import first_moving_frame
from mocapstudio.model.units import skeleton_span
from mocapstudio.model.up_axis import DIRECTIONS
from mocapstudio.problems import UsageError, warn

# Lengths are shares of the skeleton's span, which is 230 cm for an adult.
_FARTHEST_HELD = 0.02  # a heel or a toe that strays further is pivoting
_CLEARANCE = 0.013  # to which a ball that scrapes along the floor is lifted
_SCRAPING = 0.05  # a second
_ON_THE_SPOT = 0.1  # hips that stay within this do not travel
_RELEASE = 0.25  # seconds, over which a foot goes back to its own path
_LIFTING = 0.04  # seconds; a lift is spread over twice this, on either side
_FLOOR_PERCENTILE = 5
_LEAST_PLANTED = 0.35  # of the frames with a foot on the floor, or it is a treadmill
_LEAST_TURN = 1e-9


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
    first, span = first_moving_frame(clip), skeleton_span(clip)
    moving, contacts = clip.at(slice(first, None)), contacts[first:]
    positions = moving.positions() / span
    if _is_treadmill(positions, contacts, legs, main_root(clip.skeleton), up):
        warn(
            "the feet are seldom planted, as on a treadmill or in a clip that is in place, so none is locked"
        )
        return clip
    transforms, wanted = editable(clip), _wanted_places(positions, contacts, legs, up, clip.frame_time)
    for node, turns in reaching(moving, legs, wanted * span, up).items():
        rotations, frames = transforms.rotations[first:, node], np.abs(turns[:, :3]).max(axis=1) > _LEAST_TURN
        rotations[frames] = quaternions.multiply(rotations[frames], turns[frames])
    return revised(clip, transforms)


def _is_treadmill(positions: Floats, contacts: Bools, legs: list[Leg], root: int, up: Floats) -> bool:
    lowest = (positions[:, [leg.ball for leg in legs]] @ up).min(axis=1)
    is_down = lowest <= np.percentile(lowest, _FLOOR_PERCENTILE) + _CLEARANCE
    travel = np.ptp(positions[:, root] * (up == 0), axis=0).max()
    return bool(travel < _ON_THE_SPOT and contacts[is_down].any(axis=1).mean() < _LEAST_PLANTED)


def _wanted_places(
    positions: Floats, contacts: Bools, legs: list[Leg], up: Floats, frame_time: float
) -> Floats:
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
    reach = min(round(_LIFTING / frame_time / 2), 10 * needed.size)
    lift = maximum_filter1d(needed, 4 * reach + 1)
    return uniform_filter1d(uniform_filter1d(lift, 2 * reach + 1), 2 * reach + 1)

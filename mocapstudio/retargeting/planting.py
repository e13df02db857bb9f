"""Standing a character on the floor, and keeping its feet where the clip plants them."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, frozen_ints, runs_of
from mocapstudio.maths.quaternions import conjugate, dot, multiply, rotate
from mocapstudio.maths.turns import about, between, unit
from mocapstudio.model.feet import planted_frames
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.retargeting.following import Follower
from mocapstudio.retargeting.limb_finding import limb_parts
from mocapstudio.retargeting.stance import AHEAD, LEFT, UP, Stance

_ON_FLOOR = (-0.1, 0.3)  # of a leg's length: where an ankle is when its foot is on a floor at zero
_EASING_SECONDS = 0.2
_FLAT = np.sin(np.radians(20))
_TOES = 0.25  # of a leg's length, where no joint marks their end
_MOST_PITCH = np.radians(35)  # a foot that points higher is lying on its heel
_SLACK_KEPT = 0.15  # of what a bent leg could still reach, since a knee that snaps straight pops


def planted_feet(stance: Stance) -> dict[str, Bools]:
    """For each side of a clip's rig, `(frames, points)`: where its ankle and its toes stay still."""
    feet = {side: _foot_points(stance, side) for side, limb in stance.body.limbs if limb == "leg"}
    nodes = frozen_ints([node for foot in feet.values() for node in foot])
    planted = planted_frames(stance.body.rig.clip, nodes)
    return {side: planted[:, foot] for side, foot in feet.items()}


def flatten_feet(stance: Stance, planted: dict[str, Bools], rotations: Floats, up: Floats) -> None:
    """Nobody stands on their heels, so toes that usually point up while planted show a rest pose's error."""
    for side, points in planted.items():
        ankle, is_down = stance.body.parts[f"{side} foot"], points.all(axis=1)
        if is_down.sum() * stance.body.rig.clip.frame_time > _EASING_SECONDS:
            turns = multiply(rotations[is_down, ankle], conjugate(stance.rotations[ankle]))
            if 0 < (pitch := np.arcsin(np.median(rotate(turns, AHEAD) @ up).clip(-1, 1))) < _MOST_PITCH:
                stance.turn(ankle, about(LEFT, -pitch))


def keep_planted(follower: Follower, planted: dict[str, Bools], positions: Floats) -> None:
    """Changes the follower's travel and legs. `positions` are the clip's, in the character's world."""
    body, up, clip = follower.body, follower.body.rig.upward, follower.source.rig.clip
    sides = [side for side, limb in follower.limbs if limb == "leg"]
    if not sides:
        return
    lift = _lift(follower)
    follower.travel = follower.travel + lift * up
    legs = [[body.parts[part] for part in limb_parts(side, "leg")] for side in sides]
    goals, is_motion = [], np.arange(clip.frame_count)[:, None] >= has_added_t_pose(clip)
    for side, leg in zip(sides, legs, strict=True):
        own, other = _foot_points(follower.stance, side), _foot_points(follower.source_stance, side)
        misses = [positions[:, b] - follower.path_of(a) for a, b in zip(own, other, strict=False)]
        # Where the foot is flat, its ankle is as high as the clip's, give or take their soles.
        drops = [follower.stance.line(own[0], a) - follower.scale * follower.source_stance.line(other[0], b)
                 for a, b in zip(own, other, strict=False)]  # fmt: skip
        heights = np.stack(
            [miss @ up + lift + drop @ UP for miss, drop in zip(misses, drops, strict=True)], 1
        )
        shift = _held(np.stack(misses, axis=1), heights, planted[side][:, : len(own)], up)
        goals.append(follower.path_of(leg[2]) + shift * is_motion)
    sinking = np.max([_sinking(follower, *each) for each in zip(legs, goals, strict=True)], axis=0)
    follower.travel = follower.travel - _eased(sinking, clip.frame_time)[:, None] * is_motion * up
    for side, leg, goal in zip(sides, legs, goals, strict=True):
        _reach(follower, leg, goal)
        _raise_toes(follower, side, np.asarray(planted[side].all(axis=1)))


def _foot_points(stance: Stance, side: str) -> list[int]:
    """The ankle, and the ball of the foot or else its tip."""
    body = stance.body
    ankle, toes = body.parts[f"{side} foot"], body.front_of_foot(side)
    return [ankle] if toes is None else [ankle, toes]


def _lift(follower: Follower) -> float:
    """What puts the character's soles where the clip's are, or on zero if the clip stands near that."""
    source, own = follower.source_stance, follower.stance
    heights = [_moving_ankle(source), _resting_ankle(source), _ankle_over_toes(source)]
    own_heights = [_resting_ankle(own), _moving_ankle(own), _ankle_over_toes(own)]
    if not own.body.rig.skeleton.up:  # position channels replace a root's OFFSET, so it may be anything
        own_heights.insert(0, own_heights.pop(1))
    ankle, other = (next(h for h in each if h is not None) for each in (own_heights, heights))
    feet = [_foot_points(own, side) for side, limb in own.body.limbs if limb == "leg"]
    # No height that buries the ball of the foot is one to stand at.
    least = np.mean([own.line(foot[-1], foot[0]) @ UP for foot in feet])
    return max(ankle, float(least)) - follower.scale * other


def _if_on_floor(stance: Stance, height: float) -> float | None:
    return height if _ON_FLOOR[0] < height / stance.body.size < _ON_FLOOR[1] else None


def _resting_ankle(stance: Stance) -> float | None:
    rig = stance.body.rig
    height = float((rig.positions[stance.body.both("foot")] @ rig.upward).mean())
    return _if_on_floor(stance, height) if stance.rests_standing and height > 0 else None


def _moving_ankle(stance: Stance) -> float | None:
    """How high an ankle would be with its foot flat, when the rig's own motion is at its lowest."""
    rig = stance.body.rig
    feet = [_foot_points(stance, side) for side, limb in stance.body.limbs if limb == "leg"]
    heights = [rig.posed[1][:, n] @ rig.upward - stance.line(foot[0], n) @ UP for foot in feet for n in foot]
    return _if_on_floor(stance, float(np.percentile(np.min(heights, axis=0), 15)))


def _ankle_over_toes(stance: Stance) -> float:
    ankle = stance.body.both("foot")[0]
    return max(float(stance.line(node, ankle) @ UP) for node in stance.body.rig.run_from(ankle))


def _held(misses: Floats, heights: Floats, planted: Bools, up: Floats) -> Floats:
    """The shift of a foot with which its planted point moves just as the clip's does.

    `misses` lead from each point of the foot to the clip's, and `heights` are the shifts that ground them.
    """
    frames, pivots = np.arange(len(misses)), planted.argmax(axis=1)
    shifts, is_held = np.zeros((len(frames), 3)), np.asarray(planted.any(axis=1))
    steps = np.diff(misses, axis=0, prepend=misses[:1])[frames, pivots]
    for run in runs_of(is_held):
        path = np.cumsum(steps[run], axis=0)
        shifts[run] = path - path.mean(axis=0) + heights[frames[run], pivots[run]].mean() * up
    if not is_held.any():
        return shifts
    # Between contacts it eases from one shift to the next.
    held = frames[is_held]
    place = np.interp(frames, held, np.arange(len(held)))
    before, share = np.floor(place).astype(int), place % 1
    after = np.minimum(before + 1, len(held) - 1)
    share = (share * share * (3 - 2 * share))[:, None]
    return (1 - share) * shifts[held[before]] + share * shifts[held[after]]


def _sinking(follower: Follower, leg: list[int], goal: Floats) -> Floats:
    """How far the hips must come down for a leg to reach its goal without snapping straight."""
    hip, up = follower.path_of(leg[0]), follower.body.rig.upward
    longest = sum(np.linalg.norm(follower.stance.line(*bone)) for bone in (leg[:2], leg[1:]))
    allowed = longest - _SLACK_KEPT * (longest - np.linalg.norm(follower.path_of(leg[2]) - hip, axis=1))
    height = (hip - goal) @ up
    aside = dot(hip - goal, hip - goal) - height**2
    sinking = height - np.sqrt(np.maximum(allowed**2 - aside, 0))
    return np.where(height > allowed / 2, np.maximum(sinking, 0), 0)


def _eased(needed: Floats, frame_time: float) -> Floats:
    """Smooth, and nowhere below what is `needed`."""
    from scipy import ndimage

    reach = min(round(_EASING_SECONDS / frame_time / 2), len(needed))
    eased = ndimage.maximum_filter1d(needed, 4 * reach + 1)
    for _ in range(2):
        eased = ndimage.uniform_filter1d(eased, 2 * reach + 1)
    return eased


def _reach(follower: Follower, leg: list[int], goal: Floats) -> None:
    """Bends the knee until the leg is as long as it must be, and swings it there. The foot keeps its turn."""
    hip, knee, ankle = leg
    turns = follower.turns
    for node in leg:
        turns[node] = follower.turn_of(node)
    wanted = goal - follower.path_of(hip)
    thigh, shin = (rotate(turns[a], follower.stance.line(a, b)) for a, b in ((hip, knee), (knee, ankle)))
    across, bend = rotate(turns[hip], LEFT), np.cross(unit(thigh), unit(shin))
    hinge = unit(across + 10 * dot(bend, across)[:, None] * bend)
    along = dot(thigh, hinge) * dot(shin, hinge)
    cosine, sine = dot(thigh, shin) - along, dot(thigh, np.cross(hinge, shin))
    needed = (dot(wanted, wanted) - dot(thigh, thigh) - dot(shin, shin)) / 2 - along
    angles = np.arctan2(sine, cosine) + np.arccos(
        np.clip(needed / np.hypot(sine, cosine).clip(1e-300), -1, 1)
    )
    flexed = quaternions.from_rotation_vectors(hinge * angles[:, None])
    swing = between(thigh + rotate(flexed, shin), wanted)
    turns[hip], turns[knee] = multiply(swing, turns[hip]), multiply(swing, multiply(flexed, turns[knee]))


def _raise_toes(follower: Follower, side: str, is_down: Bools) -> None:
    """Captured toes often curl through the floor, which a skeleton hides and a shoe does not."""
    body, up = follower.body, follower.body.rig.upward
    if (toes := body.parts.get(f"{side} toes")) is None or body.rig.is_tip(toes):
        return
    is_flat = is_down & (abs(rotate(follower.turn_of(body.parts[f"{side} foot"]), AHEAD) @ up) < _FLAT)
    if not is_flat.any():
        return
    heights, frames, turn = follower.path_of(toes) @ up, np.arange(len(is_flat)), follower.turn_of(toes)
    room = np.maximum(heights - np.interp(frames, frames[is_flat], heights[is_flat]), 0)
    length = body.rig.reach[toes] - body.rig.lengths[toes] or _TOES * body.size
    along = rotate(turn, AHEAD)
    too_low = np.arcsin(np.clip(-along @ up, -1, 1)) - np.arcsin(np.minimum(room / length, 1))
    follower.turns[toes] = multiply(about(np.cross(along, up), np.maximum(too_low, 0)), turn)

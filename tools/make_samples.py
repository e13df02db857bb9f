"""Makes the synthetic clips in data/bvh. Run it as `.venv/bin/python tools/make_samples.py [FOLDER]`.

The figure is an adult in centimetres. At rest it faces +Z with its arms out.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.spatial.transform import Rotation
from scipy.special import softmax

import mocapstudio
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton, Vector

FPS = 60
THIGH = SHIN = 42.0
HIP = np.array([9.0, -5.0, 0.0])  # the left hip, from the pelvis
TOE = np.array([0.0, -7.0, 13.0])  # the ball of the foot, from the ankle
HEEL = np.array([0.0, -7.0, -5.0])
SOLE = 2.0  # the height of a toe joint that is on the floor
SIDES = {"Left": 1.0, "Right": -1.0}

Pose = dict[str, Rotation]


def build_skeleton() -> Skeleton:
    joints = [Joint(0, "Hips", -1, (0.0, 0.0, 0.0), POSITIONS + rotation_channels("ZYX"))]

    def chain(parent: str, links: dict[str, ArrayLike], tip: Vector, side: str = "") -> None:
        index = [joint.name for joint in joints].index(parent)
        for name, (x, y, z) in [*links.items(), ("", tip)]:
            offset = (float(x * SIDES.get(side, 1.0)), float(y), float(z))
            channels = rotation_channels("ZYX") if name else ()
            full_name = side + name if name else f"{joints[index].name}_End"
            joints.append(Joint(len(joints), full_name, index, offset, channels, is_end_site=not name))
            index = len(joints) - 1

    for side in SIDES:
        leg = {"UpLeg": HIP, "Leg": (0, -THIGH, 0), "Foot": (0, -SHIN, 0), "Toe": TOE}
        chain("Hips", leg, (0, 0, 6), side)
    chain(
        "Hips", {"Spine": (0, 12, -1), "Chest": (0, 20, 0), "Neck": (0, 20, 0), "Head": (0, 9, 2)}, (0, 18, 0)
    )
    for side in SIDES:
        arm = {"Shoulder": (3, 15, 0), "Arm": (15, 0, 0), "ForeArm": (29, 0, 0), "Hand": (25, 0, 0)}
        chain("Chest", arm, (15, 0, 0), side)
    return Skeleton(tuple(joints))


SKELETON = build_skeleton()


def turn(order: str, *degrees: ArrayLike) -> Rotation:
    return Rotation.from_euler(order, np.column_stack(np.broadcast_arrays(*degrees)), degrees=True)


def eased(times: Floats, keys: dict[float, float]) -> Floats:
    """A smooth curve through {time: value} that does not overshoot."""
    return PchipInterpolator(list(keys), list(keys.values()))(np.clip(times, min(keys), max(keys)))


def make_clip(pose: Pose, root: Floats) -> Clip:
    """Angles come out within ±180°, as a converter writes them, so they wrap and flip."""
    columns = [root]
    for joint in SKELETON.joints:
        if joint.channels:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Gimbal lock")
                angles = pose.get(joint.name, Rotation.identity()).as_euler("ZYX", degrees=True)
            columns.append(np.broadcast_to(angles, root.shape))
    return Clip.from_coordinates(SKELETON, round(1 / FPS, 7), np.hstack(columns).round(3))


def set_arm(pose: Pose, side: str, lift: ArrayLike, swing: ArrayLike, elbow: ArrayLike) -> None:
    """`lift` is from level, `swing` is forward from the shoulder, and `elbow` is the bend."""
    sign, lift = SIDES[side], np.asarray(lift)
    pose[side + "Shoulder"] = turn("Z", sign * 0.15 * (lift + 40))
    pose[side + "Arm"] = turn("XZ", -np.asarray(swing), sign * (0.85 * lift - 6))
    pose[side + "ForeArm"] = turn("Y", -sign * np.asarray(elbow))
    pose[side + "Hand"] = turn("Z", -sign * 0.3 * np.asarray(elbow))


def step(cycles: Floats, stride: float) -> tuple[Floats, Floats, Floats]:
    """One foot's ankle position, pitch and toe pitch. It lands on the heel and leaves from the ball."""
    toe_off, tiny = 0.6, 1e-4

    def stance(phase: Floats) -> Floats:
        pitch = -16 * np.clip(1 - phase / 0.1, 0, None) ** 2 + 48 * np.clip((phase - 0.3) / 0.3, 0, None) ** 2
        pivot = np.where(pitch[:, None] < 0, HEEL, TOE)
        ankle = pivot + np.array([0, SOLE - TOE[1], 0]) - turn("X", pitch).apply(pivot)
        return np.column_stack([ankle, pitch])

    leaving, just_before, landing = stance(np.array([toe_off, toe_off - tiny, 0.0]))
    landing[2] += stride
    passing = [0, 21, 0.47 * stride, 20]
    slopes = [(leaving - just_before) / tiny, [0, -70, 3.7 * stride, -330], [0, -8, 0, 0]]
    swing = CubicHermiteSpline([toe_off, 0.8, 1.0], [leaving, passing, landing], slopes)
    phase = cycles % 1
    state = np.where(phase[:, None] < toe_off, stance(np.minimum(phase, toe_off)), swing(phase))
    state[:, 2] += stride * np.floor(cycles)
    toe_pitch = state[:, 3] * np.where(phase < 0.2, 1, eased(phase, {toe_off: 0, 0.75: 1, 1.0: 1}))
    return state[:, :3], state[:, 3], toe_pitch


def reach(hip: Floats, ankle: Floats) -> tuple[Rotation, Rotation]:
    """The world rotations of a thigh and shin that join these points, with the knee forward."""
    x, y, z = (ankle - hip).T
    distance = np.sqrt(x * x + y * y + z * z)
    if distance.max() > THIGH + SHIN:
        raise ValueError(f"the leg is {distance.max() - THIGH - SHIN:.1f} cm too short for this step")
    half_bend = np.degrees(np.arccos(distance / (THIGH + SHIN)))
    outward, forward = np.degrees(np.arctan2(x, -y)), np.degrees(np.arcsin(z / distance))
    return turn("ZX", outward, -forward - half_bend), turn("ZX", outward, -forward + half_bend)


def walk() -> Clip:
    stride, seconds_a_stride = 128.0, 1.1
    cycles = np.arange(round(5 * seconds_a_stride * FPS) + 1) / FPS / seconds_a_stride
    beat = 2 * np.pi * cycles
    height = 95.0 + 1.9 * np.cos(2 * (beat - 1.85))
    root = np.column_stack([2.2 * np.sin(beat - 0.3), height, stride * cycles - 29])
    pose = {
        "Hips": turn("YZX", -5 * np.cos(beat), 3 * np.sin(beat + 0.5), 3),
        "Spine": turn("YZ", 4 * np.cos(beat), -3 * np.sin(beat + 0.5)),
        "Chest": turn("YX", 5 * np.cos(beat), 1 + np.sin(2 * beat)),
        "Neck": turn("YX", -3 * np.cos(beat), 4),
        "Head": turn("YX", -np.cos(beat), -5 - np.sin(2 * beat)),
    }
    for side, sign in SIDES.items():
        lag = 0.0 if sign > 0 else 0.5
        ankle, pitch, toe_pitch = step(cycles - lag, stride)
        ankle += [7 * sign, 0, stride * lag]
        thigh, shin = reach(root + pose["Hips"].apply(HIP * [sign, 1, 1]), ankle)
        pose[side + "UpLeg"], pose[side + "Leg"] = pose["Hips"].inv() * thigh, thigh.inv() * shin
        pose[side + "Foot"], pose[side + "Toe"] = shin.inv() * turn("X", pitch), turn("X", toe_pitch - pitch)
        set_arm(pose, side, -80, -22 * sign * np.cos(beat) - 2, 24 - 13 * sign * np.cos(beat - 0.4))
    return make_clip(pose, root)


def grounded(pose: Pose, frames: int) -> Clip:
    """Moves the root so that whatever is lowest rests on the floor and does not slide."""
    points = make_clip(pose, np.zeros((frames, 3))).positions()
    load = softmax(-points[..., 1] / 0.8, axis=1)[..., None]
    slip = ((load[1:] + load[:-1]) / 2 * np.diff(points, axis=0)).sum(axis=1)
    root = np.vstack([np.zeros(3), -np.cumsum(slip, axis=0)])
    root[:, 1] = SOLE - (load * points).sum(axis=1)[:, 1]
    return make_clip(pose, root)


def set_leg(pose: Pose, side: str, spread: ArrayLike, bend: ArrayLike, point: ArrayLike) -> None:
    bend = np.asarray(bend)
    pose[side + "UpLeg"] = turn("ZX", SIDES[side] * np.asarray(spread), -bend / 2)
    pose[side + "Leg"] = turn("X", bend)
    pose[side + "Foot"] = turn("X", np.asarray(point) - bend / 2)


def cartwheel() -> Clip:
    """Two wheels along Z. The body faces +X, which for a ZYX root is gimbal lock."""
    time = np.arange(round(4.5 * FPS) + 1) / FPS
    roll = eased(time, {0: 0, 0.45: -5, 0.9: 35, 1.5: 180, 2.2: 360, 2.85: 540, 3.5: 690, 4.0: 724, 4.5: 720})
    star = eased(time, {0: 0, 0.1: 0, 0.85: 1, 3.5: 1, 4.4: 0, 4.5: 0})
    sine, upside_down = np.sin(np.radians(roll)), (1 - np.cos(np.radians(roll))) / 2
    twist = eased(time, {0: -28, 0.9: -12, 1.5: 4, 2.2: 14, 2.85: -5, 3.5: 8, 4.5: 25})
    pose = {
        "Hips": turn("XY", roll, 90 + twist) * turn("X", 9 * star * np.abs(sine) ** 2),
        "Spine": turn("ZX", 9 * sine * star, -5 * upside_down),
        "Chest": turn("ZY", 7 * sine * star, -0.3 * twist),
        "Neck": turn("X", -14 * upside_down),
        "Head": turn("XY", -16 * upside_down, -0.4 * twist),
    }
    for side, sign in SIDES.items():
        trailing = np.clip(sign * sine, 0, 1) ** 2
        set_arm(
            pose, side, -76 + star * (132 + 12 * upside_down), 0, 8 + 26 * star * trailing + 10 * (1 - star)
        )
        spread = 4 + star * (26 + 20 * upside_down)
        set_leg(pose, side, spread, 6 + star * (30 * (1 - upside_down) * (1 - trailing)), 45 * upside_down)
    return grounded(pose, len(time))


def spin() -> Clip:
    """Three fast turns on the left foot, each twice through gimbal lock."""
    time = np.arange(round(3.5 * FPS) + 1) / FPS
    heading = eased(time, {0: 0, 0.5: -35, 0.9: 90, 2.4: 960, 3.0: 1088, 3.5: 1080})
    up = eased(time, {0: 0, 0.5: 0, 0.95: 1, 2.35: 1, 2.95: 0, 3.5: 0})
    arms = eased(time, {0: -72, 0.55: -5, 1.2: 10, 1.9: 62, 2.4: 55, 2.9: -5, 3.5: -70})
    crouch = eased(time, {0: 6, 0.55: 48, 0.95: 4, 2.4: 4, 2.95: 40, 3.5: 6})
    pose = {
        "Hips": turn("YZX", heading, -5 * up, 3 + 0.12 * crouch),
        "Spine": turn("Z", 3 * up),
        "Head": turn("Y", -45 * up * np.sin(np.radians(heading))),  # a dancer's head lags, then whips round
    }
    for side in SIDES:
        set_arm(pose, side, arms, 0, 15 + 45 * up)
    set_leg(pose, "Left", 4 - 4 * up, crouch, 38 * up)
    pose["LeftToe"] = turn("X", -38 * up)
    set_leg(pose, "Right", 4, crouch + 105 * up, 85 * up)
    pose["RightUpLeg"] = turn("Y", -55 * up) * pose["RightUpLeg"]
    return grounded(pose, len(time))


def main(folder: Path) -> None:
    for make in (walk, cartwheel, spin):
        mocapstudio.save(make(), folder / f"{make.__name__}.bvh")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent / "data" / "bvh")

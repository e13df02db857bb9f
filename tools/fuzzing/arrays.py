"""Arrays of the wrong shape, type or size, and damaged NumPy and CSV files."""

import io
import random
from functools import cache
from pathlib import Path

import numpy as np

import mocapstudio
from tests.support.clips import random_clip
from tools.fuzzing.damage import damaged, damaged_binary

_LAYOUTS = "xyzw", "matrix", "6d", "axis-angle", "euler", "euler-ZXY-radians", "positions", "channels"


@cache
def _seeds(folder: Path) -> tuple[list[dict], list[bytes]]:
    clip = random_clip(0, frames=5, joints=3)
    for name in ("rig.bvh", "whole.npz"):
        mocapstudio.save(clip, folder / name)
    skeleton, root = clip.skeleton, clip.translations[:, 0]
    tree = {"names": skeleton.names, "parents": skeleton.parents, "offsets": skeleton.offsets}
    archives = [
        dict(np.load(folder / "whole.npz")),
        {"rotations_xyzw": clip.rotations, "root": root, "fps": 30, **tree},
        {"positions": clip.positions(), "names": skeleton.names, "frame_time": 0.04},
        {"poses": np.ones((5, 72)), "trans": root, "betas": np.ones(10), "mocap_framerate": 60},
        {"global_orient": root, "body_pose": np.ones((5, 63)), "pose_hand": np.ones((5, 90)), "fps": 9},
    ]
    tables = []
    for options in ({}, {"long": True}, {"methods": "original,quat-slerp", "every": 2, "velocities": True}):
        mocapstudio.trace(clip, folder / "seed.csv", **options)
        tables.append((folder / "seed.csv").read_bytes())
    keys = "joint,track,curve,frame,time,x,y,z,w\njoint0,translation,linear,0,0,1,2,3,\n"
    tables.append(f"{keys}joint1,rotation,slerp,0,0,0,0,0,1\njoint1,rotation,slerp,4,0.2,0,1,0,0\n".encode())
    for headings, rows in (
        ([f"{skeleton.names[node]}.{channel}" for node, channel in skeleton.columns], clip.coordinates),
        ([f"{name}_q{axis}" for name in skeleton.names for axis in "xyzw"], clip.rotations.reshape(5, -1)),
        ([], clip.coordinates),
    ):
        np.savetxt(text := io.BytesIO(), rows, "%.4f", ",", header=",".join(headings), comments="")
        tables.append(text.getvalue())
    return archives, tables


def _spoilt(array: np.ndarray, rng: random.Random) -> object:
    changes = [lambda a: a.ravel(), lambda a: a[None], lambda a: a.T, lambda a: a.astype(str), lambda a: 0]
    changes += [lambda a: "text", lambda a: a.ravel()[:0], lambda a: np.zeros_like(a), lambda a: a == a]
    if array.ndim:
        changes += [
            lambda a: a[:0],
            lambda a: a[:1],
            lambda a: a[..., :0],
            lambda a: a[..., 1:],
            lambda a: a[::-1],
        ]
    if array.dtype.kind in "fi":
        changes += [lambda a: a * rng.choice((-1, 1e29, 1e300, 1e-300, np.nan, 1j)), lambda a: a + 1]
    with np.errstate(all="ignore"):
        return rng.choice(changes)(array)


def case(rng: random.Random, folder: Path) -> tuple[Path, dict]:
    archives, tables = _seeds(folder)
    options = {"skeleton": folder / "rig.bvh", "fps": 30, "layout": rng.choice(_LAYOUTS)}
    options = {
        name: value for name, value in options.items() if rng.random() < (0.3 if name == "layout" else 0.6)
    }
    if rng.random() < 0.45:
        (file := folder / "case.csv").write_bytes(damaged(rng.choice(tables), rng))
        return file, options
    arrays = {name: np.asarray(array) for name, array in rng.choice(archives).items()}
    name, file = rng.choice(list(arrays)), folder / rng.choice(("case.npz",) * 5 + ("case.npy",))
    if rng.random() < 0.75:
        arrays[name] = _spoilt(arrays[name], rng)
    elif rng.random() < 0.5:
        del arrays[name]
    np.savez(file, **arrays) if file.suffix == ".npz" else np.save(file, next(iter(arrays.values())))
    if rng.random() < 0.15:
        file.write_bytes(damaged_binary(file.read_bytes(), rng, 200))
    return file, options

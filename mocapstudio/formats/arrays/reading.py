"""Reading `.npz` and `.npy` files: our own, SMPL's, or a model's arrays under the usual names."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats.arrays import smpl
from mocapstudio.formats.arrays.archives import ALONE, Archive
from mocapstudio.formats.arrays.layouts import Layout, ambiguity, parse_layout
from mocapstudio.formats.arrays.ours import is_whole_clip, whole_clip
from mocapstudio.formats.arrays.posing import numbers, posed
from mocapstudio.formats.files import PathLike, companion, located
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.marker_data import read_as_markers
from mocapstudio.formats.table import input_format
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.aligning import world_aligned
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.rates import standard_frame_time
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import real_unit
from mocapstudio.problems import (
    MocapError,
    UsageError,
    counted,
    notice,
    one_of,
    quoted,
    reporting_to,
    silent,
    warn,
)

Arrays = Mapping[str, np.ndarray]

# What an array is, by its key in lower case and without underscores.
_KEYS = {
    "rotations": r"(local|joint)?(rot(ation)?s?|poses?|quat(ernion)?s?|angles?)?(xyzw|wxyz|6d|mats?|matrix|"
    r"matrices|axisangles?|aa|rotvecs?|vecs?|eulers?(angles)?)?|motion|data|arr0",
    "translations": r"(root|global|smpl|local|world)?trans(l|lations?)?(world)?|root(pos(itions?)?)?",
    "positions": r"(world|global|joint|marker)?pos(itions?)?|joints(3d)?|points|markers|xyz",
    "rate": r"fps|(mocap)?(frame)?rate",
    "frame_time": r"frametime|dt",
    "names": r"(joint|marker|bone)?names|labels",
}
_STATED_LAYOUTS = {"xyzw": "xyzw", "wxyz": "wxyz", "axis-angle": "axis_?angle|rot_?vec|_aa$"}


def read_arrays(
    path: PathLike, *, fps: float | None = None, skeleton: str | None = None, layout: str | None = None
) -> Clip:
    arrays, stated = Archive(path), parse_layout(layout) if layout else None
    if is_whole_clip(arrays):
        if skeleton or layout:
            notice(located(path, None, "it is a whole clip, which needs no --skeleton or --layout"))
        return whole_clip(path, arrays, fps)
    rig_path = companion(path, skeleton) if skeleton else None
    with naming(path):
        if poses := smpl.smpl_poses(arrays, stated, may_be_bare=not skeleton):
            return _smpl_clip(path, arrays, *poses, fps, rig_path)
        return named_arrays_clip(path, arrays, fps, read_rig(rig_path) if rig_path else None, stated)


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """What is a wrong argument for arrays in memory is a fault of this file."""
    try:
        yield
    except UsageError as error:
        raise MocapError(located(path, None, error.args[0])) from None


def read_rig(path: PathLike) -> Clip:
    """A file that is read for its skeleton, so what it would tell of its motion is no news."""
    known = input_format(path)
    if known.read is None:
        raise MocapError(located(path, None, "a skeleton comes from a clip; `convert` makes one of this"))
    with reporting_to(silent):
        return known.read(path)


def _key(arrays: Arrays, role: str) -> str | None:
    keys = [
        key for key in arrays if key and re.fullmatch(_KEYS[role], re.sub(r"[\W_]", "", key.lower()) or "?")
    ]
    keys = [key for key in keys if key in ("trans", "transl")] or keys
    if role not in keys and keys[1:]:
        shown = one_of(map(quoted, keys), "and")
        raise UsageError(f"both {shown} could be the {role}; call the right one {quoted(role)}")
    return role if role in keys else next(iter(keys), None)


def _array(arrays: Arrays, role: str) -> Floats | None:
    key = _key(arrays, role)
    return None if key is None else numbers(arrays[key], f"values of {quoted(key)}")


def _frame_time(arrays: Arrays, fps: float | None, rig: Clip | None) -> float:
    if fps:
        return 1 / fps
    for role in ("rate", "frame_time"):
        if (value := _array(arrays, role)) is not None:
            if value.size != 1 or not 1e-9 <= value.item() <= 1e9:
                raise UsageError(
                    f"{quoted(str(_key(arrays, role)))} must be one number above zero (--fps gives the rate)"
                )
            return 1 / value.item() if role == "rate" else standard_frame_time(value.item())
    if rig is None or rig.frame_count < 2:
        raise UsageError("it states no frame rate (--fps gives it)")
    warn(f"no frame rate is stated, so the skeleton's {1 / rig.frame_time:.6g} fps is taken (--fps sets it)")
    return rig.frame_time


def _names(arrays: Arrays) -> list[str] | None:
    if (key := _key(arrays, "names")) is None:
        return None
    if arrays[key].dtype.kind not in "US" or arrays[key].ndim != 1:
        raise UsageError(f"{quoted(key)} must be a list of strings")
    return [
        name.decode(errors="replace") if isinstance(name, bytes) else name for name in arrays[key].tolist()
    ]


def named_arrays_clip(
    path: PathLike, arrays: Arrays, fps: float | None, rig: Clip | None, layout: Layout | None
) -> Clip:
    key, names = ALONE if ALONE in arrays else _key(arrays, "rotations"), _names(arrays)
    if (layout and layout.kind == "positions") or key is None:
        key = _key(arrays, "positions") or key
        if key is None:
            shown = ", ".join(map(quoted, list(arrays)[:12])) or "none"
            raise UsageError(f"there is no array 'rotations' or 'positions' (it has {shown})")
        return _marker_clip(
            path, numbers(arrays[key], "positions", True), names, _frame_time(arrays, fps, rig)
        )
    values = numbers(arrays[key], "rotations")
    if "format_version" in arrays and key == "rotations":
        layout = layout or Layout("xyzw")
    if said := next((kind for kind, sign in _STATED_LAYOUTS.items() if re.search(sign, key, re.I)), None):
        if layout and layout.kind != said:
            warn(f"the key {quoted(key)} says {said}, which is taken in place of --layout")
        layout = Layout(said)
    if (rig := rig or _own_rig(path, arrays, names)) is None:
        if values.shape[2:] == (3,) and not layout:
            raise UsageError(f"{ambiguity(3).args[0]}; rotations also need a --skeleton")
        raise UsageError("it has no skeleton of its own (--skeleton names a file that has one)")
    check_size(path, len(values) if values.ndim else 0, len(rig.skeleton))
    clip = posed(rig, values, layout, _frame_time(arrays, fps, rig), _array(arrays, "translations"), names)
    return with_origin(clip, path, rig)


def with_origin(clip: Clip, path: PathLike, rig: Clip) -> Clip:
    files = (rig.origin.path, *rig.origin.files) if rig.origin.path else ()
    clip.origin = Origin(Path(path).stem, None, Path(path), rig.origin.unit, files)
    return clip


def _marker_clip(path: PathLike, positions: Floats, names: list[str] | None, frame_time: float) -> Clip:
    positions = as_points(positions, names)
    check_size(path, *positions.shape[:2])
    return read_as_markers(
        path, names or [f"#{n}" for n in range(positions.shape[1])], positions, 1 / frame_time
    )


def as_points(positions: Floats, names: list[str] | None) -> Floats:
    if positions.ndim == 4 and len(positions) == 1:
        positions = positions[0]
    if positions.ndim == 2 and positions.shape[1] % 3 == 0:
        positions = positions.reshape(len(positions), positions.shape[1] // 3, 3)
    if positions.ndim != 3 or positions.shape[2] != 3 or not positions.shape[1]:
        raise UsageError(f"positions need the shape (frames, points, 3), not {positions.shape}")
    if names is not None and len(names) != positions.shape[1]:
        raise UsageError(
            f"there are {counted(len(names), 'name')} for {counted(positions.shape[1], 'point')}"
        )
    return positions


def _own_rig(path: PathLike, arrays: Arrays, names: list[str] | None) -> Clip | None:
    if "parents" not in arrays or "offsets" not in arrays:
        return None
    parents, offsets = (numbers(arrays[key], f"values of {quoted(key)}") for key in ("parents", "offsets"))
    if parents.ndim != 1 or offsets.shape != (len(parents), 3) or len(names or parents) != len(parents):
        raise UsageError("'parents', 'offsets' and any 'names' need one entry for each joint")
    check_size(path, 1, len(parents))
    turns = rotation_channels("ZXY")
    joints = (
        Joint(
            node,
            names[node] if names else f"#{node}",
            int(parent),
            tuple(offset),
            (*POSITIONS * (parent < 0), *turns),
        )
        for node, (parent, offset) in enumerate(zip(parents.tolist(), offsets.tolist(), strict=True))
    )
    return Clip.at_rest(Skeleton(tuple(joints)))


def _smpl_clip(
    path: PathLike,
    arrays: Arrays,
    poses: Floats,
    layout: Layout,
    unused: list[str],
    fps: float | None,
    rig_path: Path | None,
) -> Clip:
    count = poses.shape[1]
    check_size(path, len(poses), count)
    if unused:
        warn(
            located(
                path, None, f"{one_of(map(quoted, unused), 'and')} cannot be used, and the poses lack that"
            )
        )
    model = Archive(rig_path) if rig_path and rig_path.suffix.lower() == ".npz" else None
    if rig_path and not (model and smpl.is_body_model(model)):
        rig = read_rig(rig_path)
        rig = (
            world_aligned(rig) if rig.skeleton.rest_rotations[:, :3].any() or rig.scales is not None else rig
        )
    else:
        rig = Clip.at_rest(smpl.smpl_skeleton(count, model, smpl.betas_of(arrays)))
        rig.origin = Origin(path=rig_path, unit="cm")
        if not model:
            cause = "SMPL poses have no bone lengths, so a generic adult's are used"
            warn(located(path, None, f"{cause} (--skeleton takes the body model's .npz, or a clip on it)"))
    names = smpl.names_on(rig.skeleton, count)
    kept = [index for index, name in enumerate(names) if name]
    frame_time, root = _frame_time(arrays, fps, rig), rig.skeleton.index(str(names[0]))
    translations = np.tile(
        rig.skeleton.offsets[[rig.skeleton.index(str(names[i])) for i in kept]], (len(poses), 1, 1)
    )
    if (travel := _array(arrays, "translations")) is not None:
        if travel.size != 3 * len(poses):
            raise UsageError(f"the root's translations need the shape ({len(poses)}, 3), not {travel.shape}")
        if "smpl_scaling" in arrays:  # AIST++ has the translations of a scaled body
            travel = travel / (numbers(arrays["smpl_scaling"], "values of 'smpl_scaling'").sum() or 1.0)
        travel = travel.reshape(-1, 3) * 100 / real_unit(rig, rig.origin.unit).centimetres
        translations[:, 0] = rig.skeleton.offsets[root] + travel
    else:
        warn(located(path, None, "there is no array 'trans', so the figure stays in one place"))
    clip = posed(rig, poses[:, kept], layout, frame_time, translations, [str(names[i]) for i in kept])
    if smpl.has_z_up(arrays, clip, root):
        clip = Clip.from_transforms(replace(clip.skeleton, up="Z"), frame_time, clip.transforms)
    return with_origin(clip, path, rig)

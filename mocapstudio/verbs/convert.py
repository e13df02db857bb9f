"""Writing a clip in any format, cut, interpolated, resampled or with other units and axes."""

from dataclasses import dataclass

import numpy as np

from mocapstudio.formats.bvh.writing import write_bvh
from mocapstudio.formats.files import PathLike, check_writable, output_suffix
from mocapstudio.formats.gltf.writing import GLTF_SUFFIXES, write_gltf
from mocapstudio.formats.npz import write_npz
from mocapstudio.interpolation.baking import keyed_on
from mocapstudio.interpolation.choices import Choice, choose
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, choose_keys, frame_range
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.interpolation.resampling import resampled
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.clip import Clip
from mocapstudio.model.reshaping import parse_order, reordered, scaled, turned_up
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import parse_unit, real_unit
from mocapstudio.model.up_axis import AXES, Axis, guess_up_axis
from mocapstudio.problems import UsageError, notice, quoted

CLIP_SUFFIXES = (".bvh", *GLTF_SUFFIXES, ".npz")


@dataclass(frozen=True, kw_only=True)
class ConvertOptions:
    """What to change on the way out, in the order in which it is done. None changes nothing."""

    method: str | None = None  # with `every` and `keys`, as in `mocapstudio.interpolate`
    every: int | None = None
    keys: tuple[int, ...] | None = None
    start: int | None = None
    end: int | None = None
    resample: float | None = None  # frames a second
    from_up: str | None = None  # guessed if None
    to_up: str | None = None  # Y if only `from_up` is given
    order: str | None = None
    unit: str | float | None = None  # the clip's own; guessed where it is needed
    to_unit: str | float | None = None


def check_conversion(path: PathLike, options: ConvertOptions) -> str:
    """The extension of `path`, if it and the options are sound. It needs no clip, so it can come first."""
    suffix = output_suffix(path, CLIP_SUFFIXES)
    _, to_up = _axis(options.from_up), _axis(options.to_up)
    _, to_unit = (None if unit is None else parse_unit(unit) for unit in (options.unit, options.to_unit))
    if options.order is not None:
        parse_order(options.order)
    if options.method is not None:
        choose(options.method)
    if suffix in GLTF_SUFFIXES and (to_up not in (None, "Y") or (to_unit and to_unit.centimetres != 100)):
        raise UsageError("glTF is always in metres with Y up (--unit and --from-up describe the input)")
    check_writable(path)
    return suffix


def export_clip(clip: Clip, path: PathLike, options: ConvertOptions | None = None) -> Clip:
    """Write a .bvh, .glb, .gltf or .npz file. Returns the motion written, though not in glTF's metres."""
    options = options or ConvertOptions()
    suffix, source = check_conversion(path, options), clip
    clip, first, straight_between = _interpolated_range(clip, options)
    if options.resample is not None:
        had_t_pose, old_frame_time = has_added_t_pose(clip), clip.frame_time
        clip, straight_between = resampled(clip, options.resample), None
        if had_t_pose and clip.frame_time < 0.999 * old_frame_time:
            notice("frame 0 is an added T-pose, which the next new frames blend with (--start 1 omits it)")
    clip = _upright(clip, source, options, is_gltf=suffix in GLTF_SUFFIXES)
    if suffix in GLTF_SUFFIXES:
        motion = clip if straight_between is None else keyed_on(clip, straight_between)
        write_gltf(motion, path, real_unit(source, options.unit).centimetres / 100, source.origin.name)
        return clip
    if options.order is not None:
        clip = reordered(clip, options.order)
    to_unit = options.to_unit
    if to_unit is None and options.unit is not None:
        if suffix == ".npz":
            to_unit = "cm"
        else:
            notice("the lengths stay in the file's unit (--to-unit changes them)")
    if to_unit is not None:
        clip = scaled(clip, real_unit(source, options.unit).centimetres / parse_unit(to_unit).centimetres)
    if suffix == ".npz":
        write_npz(clip, path, "file" if to_unit is None else parse_unit(to_unit).name, first)
    else:
        write_bvh(clip, path)
    return clip


def _axis(name: str | None) -> Axis | None:
    for axis in AXES:
        if name is not None and name.strip().upper().removeprefix("+") == axis:
            return axis
    if name is not None:
        raise UsageError(f"an up axis is X, Y or Z, not {quoted(name)}")
    return None


def _interpolated_range(clip: Clip, options: ConvertOptions) -> tuple[Clip, int, Ints | None]:
    """The range's motion, its first frame, and any frames of it between which plain slerp gives the rest."""
    has_keys = options.every is not None or options.keys is not None
    is_keyed = has_keys or options.method is not None
    if not is_keyed and options.start is None and options.end is None:
        return clip, 0, None
    first, last = frame_range(clip, options.start, options.end)
    if not is_keyed:
        return clip.at(slice(first, last + 1)), first, None
    if options.method is None:
        notice(f"the keys are joined by {DEFAULT_METHOD} (--method chooses another)")
    elif not has_keys:
        notice(f"every {DEFAULT_EVERY}th frame is a key (--every or --keys chooses others)")
    choice = choose(options.method or DEFAULT_METHOD)
    keys = choose_keys(clip, options.every, options.keys, options.start, options.end).keys
    whole = KeyedMotion(clip, keys, choice).whole()
    frames = np.arange(first, last + 1)
    needed = np.isin(frames, [first, *keys, last]) | (frames < keys[0]) | (frames > keys[-1])
    return whole.at(frames), first, np.flatnonzero(needed) if _is_plain_slerp(clip, choice) else None


def _is_plain_slerp(clip: Clip, choice: Choice) -> bool:
    is_free = not any(
        joint.limits or any(c.axis < 0 for c in joint.channels) for joint in clip.skeleton.joints
    )
    return is_free and choice.method.name in ("quat-slerp", "expmap-slerp")


def _upright(clip: Clip, source: Clip, options: ConvertOptions, is_gltf: bool) -> Clip:
    old, new = _axis(options.from_up), _axis(options.to_up)
    if old is None and new is None:
        if is_gltf and (guess := guess_up_axis(source)) != "Y":
            notice(f"the clip seems to have {guess} up, so it will lie down in a viewer (--to-up Y turns it)")
        return clip
    if old is None:
        old = guess_up_axis(source)
        notice(f"the file's up axis is taken to be {old}, from how the figure stands (--from-up sets it)")
    return turned_up(clip, old, new or "Y")

"""`convert`: a clip in any format, cut, interpolated, resampled or with other units and axes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.files.characters.editing import write_edited, write_renamed
from mocapstudio.files.characters.retargeted import write_onto_character
from mocapstudio.files.characters.writing import is_character, may_hold_meshes
from mocapstudio.files.losses import tell_of_limits
from mocapstudio.files.opening import Opened, Source, open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.traces import export_traces
from mocapstudio.formats.files import PathLike, located, output_suffix
from mocapstudio.formats.table import CONVERTED_TO, Format, holding, input_format, output_format
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.interpolation.baking import keyed_on
from mocapstudio.interpolation.choices import ORIGINAL, Choice, MethodLike, choose
from mocapstudio.interpolation.keying import (
    DEFAULT_KEYS,
    KeyedMotion,
    choose_keys,
    frame_range,
)
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.interpolation.resampling import resampled
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import bridged_for
from mocapstudio.model.markers import markers_on
from mocapstudio.model.reshaping import parse_order, reordered, scaled, turned_up, with_y_up
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.traces import Traces
from mocapstudio.model.units import Unit, parse_unit, real_unit
from mocapstudio.model.up_axis import Axis, guess_up_axis, parse_axis
from mocapstudio.problems import Tick, UsageError, counted, notice
from mocapstudio.verbs.arguments import (
    Frames,
    Paths,
    key_frames,
    listed,
    method_files,
    method_names,
    reads_clips,
)
from mocapstudio.verbs.batches import destination, is_batch, write_each
from mocapstudio.verbs.joining import is_one_character, join_onto_character
from mocapstudio.verbs.results import Written
from mocapstudio.verbs.retargeted import Retargeted


@reads_clips
def convert(
    clip: Source | Iterable[PathLike],
    output: PathLike,
    *,
    method: MethodLike | None = None,
    every: int | None = None,
    keys: Frames | None = None,
    start: int | None = None,
    end: int | None = None,
    resample: float | None = None,
    from_up: str | None = None,
    to_up: str | None = None,
    order: str | None = None,
    unit: str | float | None = None,
    to_unit: str | float | None = None,
    plugins: Paths | None = None,
    format: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Any:  # a `Written` for one clip, which a type checker cannot tell from a folder's path
    """Write a clip in the format that `output` names. Changes are made in the order of the arguments.

    `method` replaces the frames between keys, as in `interpolate`. `resample` is a new frame rate, and
    `order` a new rotation order. `from_up` and `unit` describe the clip, in place of a guess.

    `onto` is a character's file: the motion is put on its skeleton first, and from glTF to glTF its meshes
    are kept. The result then lists the match, which `map` corrects: a file, or a dictionary of names.
    A glTF character whose joints get new names by `rename` keeps all else that it holds.

    Several files, or a folder, go into the folder `output` as `format`, by default glb. With a glTF
    character as `onto` and a glTF file as `output`, they become its animations, named after their files.

    >>> mocapstudio.convert("walk.bvh", "walk.glb", start=1, unit="cmu")
    >>> mocapstudio.convert("walk.bvh", "hero-walk.glb", onto="hero.glb", map={"Neck1": "neck_02"})
    """
    if is_batch(clip, format, output) and not is_one_character(output):
        return write_each(convert, locals(), CONVERTED_TO, ".glb")
    destination(output, format, CONVERTED_TO, ".glb", False)
    read_as, (frames, key_files) = Reading(**reading), key_frames(keys)
    known = format_for(output)
    old_up, new_up = (None if each is None else parse_axis(each) for each in (from_up, to_up))
    old_unit, new_unit = (None if each is None else parse_unit(each) for each in (unit, to_unit))
    if order is not None:
        parse_order(order)
    if new_unit and "traces" in known.holds:
        raise UsageError("TRC and C3D are written in mm, and CSV in cm, so --to-unit does not apply")
    if known.needs_real_lengths and known.unit:
        own = parse_unit(known.unit)
        if new_up not in (None, "Y") or (new_unit and new_unit.centimetres != own.centimetres):
            fact = (
                "glTF is always in metres" if own.name == "m" else f"{known.title} is written in {own.name}"
            )
            raise UsageError(f"{fact} with Y up (--unit and --from-up describe the input)")
    with method_names(method, plugins) as names:
        choice = choose(names[0]) if names else None
    lists = [*key_files, *method_files([choice] if choice else [], plugins)]

    def changed(source: Clip, first: int | None) -> Animation | Clip:
        made, _, straight_between = _interpolated_range(source, choice, every, frames, first, end)
        if resample is not None:
            return resampled(made, resample)
        return made if straight_between is None else keyed_on(made, straight_between)

    if is_batch(clip):
        return join_onto_character(clip, Path(output), read_as, old_up, start, changed, lists, jobs, progress)
    opened = open_source(given := listed(clip)[0], read_as, up=old_up)
    if read_as.onto:  # it is now in the character's world, whatever was said of its own
        old_up = None
    check_outputs([*opened.files, *lists], [output])
    source, document, match = opened.whole, opened.document, opened.clip.origin.match
    tell_of_limits(source.skeleton, output)
    is_points = "traces" in known.holds
    if is_points and not source.skeleton.is_marker_set:
        cause = "this format holds markers and no skeleton; `trace` writes a skeleton's joints to it"
        raise UsageError(located(output, None, cause))
    is_renamed = read_as.changes_rig and read_as.keeps_bones and old_up in (None, "Y")
    is_renamed &= is_character(given) and is_character(output)
    if not (is_points or is_renamed or (match and is_character(match.character))):
        output_format(output, "motion")
    changes_unit = is_points or known.needs_real_lengths or new_unit or (known.unit and not document)
    if (unit is not None or changes_unit) and (stated := opened.unit_with(unit)):
        old_unit = parse_unit(stated)
    if document and known.needs_real_lengths:
        old_up = old_up or document.stage.up
        if known.suffix == ".fbx" and any(prop.shape != "group" for prop in document.scene.props):
            notice("props are written as moving nodes, without their shapes, which glTF would hold")

    made, first, straight_between = _interpolated_range(source, choice, every, frames, start, end)
    if read_as.onto and resample is None and has_added_t_pose(made):
        notice("frame 0 is an added T-pose (--start 1 omits it)")
    if resample is not None:
        had_t_pose, old_frame_time = has_added_t_pose(made), made.frame_time
        made, straight_between = resampled(made, resample), None
        if had_t_pose and made.frame_time < 0.999 * old_frame_time:
            notice("frame 0 is an added T-pose, which the next new frames blend with (--start 1 omits it)")
    is_as_read = made is source and not (opened.cleaned or opened.reading.fps)
    is_cut = first > 0 or (end is not None and end < source.frame_count - 1)
    made = _upright(made, source, old_up, new_up, known.needs_real_lengths)
    made = made if order is None else reordered(made, order)
    if is_points:
        _write_markers(made, Path(output), old_unit, opened.path)
    elif known.needs_real_lengths:
        assert known.write
        made = bridged_for(made, f"a {known.suffix} file")
        motion = made if straight_between is None else keyed_on(made, straight_between)
        named = {source.origin.name or Path(output).stem: motion}
        if is_renamed:
            _write_renamed(opened, None if is_as_read else motion, is_cut, Path(output))
        elif not (match and write_onto_character(named, match, Path(output))):
            _tell_of_meshes(opened, known)
            known.write(motion, output, old_unit or real_unit(source, None), first, source.origin.name)
    else:
        assert known.write
        if new_unit is None and old_unit and known.unit:
            new_unit = parse_unit(known.unit)
        elif new_unit is None and old_unit:
            notice("the lengths stay in the file's unit (--to-unit changes them)")
        if new_unit:
            made = scaled(made, (old_unit or real_unit(source, None)).centimetres / new_unit.centimetres)
        _tell_of_meshes(opened, known)
        known.write(made, output, new_unit, first)
    figures = {"nodes": len(made.skeleton), "frames": made.frame_count, "bytes": Path(output).stat().st_size}
    summary = f"{counted(figures['nodes'], 'node')}, {counted(figures['frames'], 'frame')}"
    if match and read_as.onto:
        return Retargeted(Path(output), figures, summary, opened.name, match)
    return Written(Path(output), figures, summary)


def format_for(output: PathLike) -> Format:
    if is_character(output):
        known = output_format(output, "character")
        return known if known.write else input_format("a.glb")  # a .vrm is one, and needs a character's
    is_motion = output_suffix(output, CONVERTED_TO) in holding("motion")
    return output_format(output, "motion" if is_motion else "traces")


def _write_renamed(opened: Opened, motion: Animation | Clip | None, is_cut: bool, output: Path) -> None:
    """The whole character. `motion`, if any, takes the place of the animation that was read."""
    origin = opened.clip.origin
    assert opened.path
    if motion is None or origin.animation is None:
        write_renamed(opened.path, opened.clip.skeleton, output)
    else:
        is_cut |= bool(opened.cleaned and opened.cleaned.cycle)
        write_edited(opened.path, origin, motion, is_cut, output)


def _tell_of_meshes(opened: Opened, output: Format) -> None:
    origin = opened.clip.origin
    if origin.match:
        if may_hold_meshes(origin.match.character):
            notice("the output holds the skeleton and this animation, without any meshes of the character")
    elif origin.animations and output.suffix == ".bvh":
        return  # its writer lists all that is lost
    elif origin.animations or (opened.reading.changes_rig and may_hold_meshes(opened.path)):
        notice("the output holds the skeleton and this animation, without any meshes of the source")


def _write_markers(clip: Clip, output: Path, unit: Unit | None, source: Path | None) -> None:
    markers = markers_on(clip.skeleton, clip.skeleton.tips)
    export_traces(Traces({ORIGINAL: clip}, markers, 0, clip.frame_count - 1, unit), output, TraceOptions())
    if source and source.suffix.lower() == output.suffix.lower() == ".c3d":
        notice(f"{output.name} has the markers alone, without any analog channels or events")


def _interpolated_range(
    clip: Clip,
    choice: Choice | None,
    every: int | None,
    given: list[int] | None,
    start: int | None,
    end: int | None,
) -> tuple[Clip, int, Ints | None]:
    """The range's motion, its first frame, and any frames of it between which plain slerp gives the rest."""
    has_keys = every is not None or given is not None
    is_keyed = has_keys or choice is not None
    if not is_keyed and start is None and end is None:
        return clip, 0, None
    first, last = frame_range(clip, start, end)
    if not is_keyed:
        return clip.at(slice(first, last + 1)), first, None
    if choice is None:
        notice(f"the keys are joined by {DEFAULT_METHOD} (--method chooses another)")
    elif not has_keys:
        notice(DEFAULT_KEYS)
    choice = choice or choose(DEFAULT_METHOD)
    keys = choose_keys(clip, every, given, start, end).keys
    whole = KeyedMotion(clip, keys, choice).whole()
    frames = np.arange(first, last + 1)
    needed = np.isin(frames, [first, *keys, last]) | (frames < keys[0]) | (frames > keys[-1])
    return whole.at(frames), first, np.flatnonzero(needed) if _is_plain_slerp(clip, choice) else None


def _is_plain_slerp(clip: Clip, choice: Choice) -> bool:
    is_free = not any(
        joint.limits or any(c.axis < 0 for c in joint.channels) for joint in clip.skeleton.joints
    )
    return (
        is_free
        and choice.translation in (None, "linear")
        and choice.method.name in ("quat-slerp", "expmap-slerp")
    )


def _upright(clip: Clip, source: Clip, old: Axis | None, new: Axis | None, needs_y_up: bool) -> Clip:
    if old is None and source.skeleton.up and needs_y_up and not new:
        return with_y_up(clip)
    if old is None and source.skeleton.up and new:
        old = parse_axis(source.skeleton.up)
    if old is None and new is None:
        if needs_y_up and (guess := guess_up_axis(source)) != "Y":
            notice(f"the clip seems to have {guess} up, and a viewer expects Y (--to-up Y turns it)")
        return clip
    if old is None:
        old = guess_up_axis(source)
        notice(f"the file's up axis is taken to be {old}, from how the figure stands (--from-up sets it)")
    return turned_up(clip, old, new or "Y")

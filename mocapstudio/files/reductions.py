"""Writing a reduction, checked as it will be played."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mocapstudio.formats.bvh.writing import with_channels_that_fit, write_bvh
from mocapstudio.formats.fbx.writing import write_fbx
from mocapstudio.formats.files import PathLike, located, replacing
from mocapstudio.formats.gltf.writing import Precision, write_gltf
from mocapstudio.formats.key_csv import write_key_csv
from mocapstudio.formats.table import output_format
from mocapstudio.interpolation.baking import playable_tracks
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import Bools, Floats, frozen
from mocapstudio.model.animation import Animation, Part
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit, real_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import Tick, UsageError, notice, one_of, silent, warn
from mocapstudio.reduction.bounds import Deviation, Judge, Resampled
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.fbx_keys import fbx_keys
from mocapstudio.reduction.fbx_players import StoredAsFbx, as_parts, playbacks, worst_of
from mocapstudio.reduction.placing import PARTS
from mocapstudio.reduction.players import PLAYERS, Played
from mocapstudio.reduction.result import FittedKeys, Stored, loose_midpoints, require_bounds, summarise
from mocapstudio.reduction.rounding import QUANTISED_SHARE
from mocapstudio.reduction.source_tracks import SourceTracks
from mocapstudio.reduction.task import Task

_COARSENESS = (2, 1, 1 / 2, 1 / 4, 1 / 16, 1e-4, 0)  # of the share left for rounding, tried in turn
_TIME_ERROR = 1e-3  # of a frame
_DECIMAL_SHARE = 0.1  # of the bounds, by which rounding one channel of a BVH file may move anything
_MOST_DECIMALS = 13
_WRITE_MORE_DIGITS = "loosen it, or write .bvh or .csv"


def check_player_reads(player: str | None, suffix: str, path: PathLike) -> None:
    if player and suffix not in PLAYERS[player].suffixes:
        program, suffixes = PLAYERS[player].program, one_of(PLAYERS[player].suffixes)
        raise UsageError(located(path, None, f"a reduction for {program} is written as {suffixes}"))


def write_reduction(
    reduction: FittedKeys, path: PathLike, unit: str | float | None = None, progress: Tick | None = None
) -> FittedKeys:
    """Write .glb, .gltf, .fbx or .csv keys, or resampled .bvh, and return the result as that file plays it.

    If the file would not hold the bounds, that is an error and nothing is written. `unit` is the clip's, for
    a reduction that was made without one.
    """
    suffix, task, animation = output_format(path, "keys").suffix, reduction._task, reduction.animation
    if suffix == ".csv":
        scale = task.report_scale if unit is None else parse_unit(unit).centimetres
        write_key_csv(animation, path, round(task.start / task.step), scale)
        return replace(reduction, _stored=Stored(task, reduction._stored.playback))
    name = task.clip.origin.name or Path(path).stem
    with replacing(path) as file:
        if suffix == ".bvh":
            stored, deviation = _write_bvh(reduction, file, progress or silent)
            require_bounds(task, deviation, "BVH, as written", "loosen it, or write .csv")
        elif suffix == ".fbx":
            stored, animation = _write_fbx(reduction, file, name, unit, progress or silent)
            task, deviation = stored.task, worst_of(list(stored.deviations.values()))
            require_bounds(task, deviation, "FBX, whose numbers have seven digits", _WRITE_MORE_DIGITS)
        else:
            stored = _write_gltf(reduction, file, name, unit)
            deviation = stored.deviations["web"]
    if loose := sorted({*loose_midpoints(task, deviation)} - {*loose_midpoints(task, reduction._deviation)}):
        warn(
            f"as {suffix} plays it, the motion strays more than twice the tolerance between frames "
            f"{loose[0]} and {loose[0] + 1}; the bound holds on every frame"
        )
    return summarise(task, animation, deviation, stored)


def _rounding_errors(reduction: FittedKeys, share: float) -> dict[Part, Floats]:
    """For each node, the error in each part of its transform that takes this share of the bounds."""
    task = reduction._task
    # With a count, the error that was reached stands in for a tolerance.
    reached = task.tolerance or max(reduction.position_max / task.report_scale, 1e-12)
    bounds = replace(task.promised, tolerances=frozen(np.minimum(task.promised.tolerances, reached)))
    if task.tolerance is None:
        bounds = replace(
            bounds, max_angle=min(bounds.max_angle, max(np.radians(reduction.rotation_max), 1e-9))
        )
    budgets, nodes = Budgets(SourceTracks(task.source), bounds), range(len(task.source.skeleton))
    return {
        part: share / np.array([max(budgets.lever(node, slot).max(), 1e-30) for node in nodes])
        for slot, part in enumerate(PARTS)
    }


def _holds(reduction: FittedKeys, deviation: Deviation, limit: float = 1.0) -> Bools:
    """On each sample. A midpoint that the keys themselves miss is no fault of the file's."""
    return (deviation.ratios <= limit) | (reduction._deviation.ratios > 1)


def _centimetres(task: Task, unit: str | float | None) -> float:
    """In one of the clip's units, for a format that has real lengths and Y up."""
    if (up := guess_up_axis(task.clip)) != "Y":
        notice(f"the clip seems to have {up} up, and a viewer expects Y (--up {up} turns it)")
    known = task.file_unit if unit is None else None
    return (known or real_unit(task.clip, unit)).centimetres


def _write_fbx(
    reduction: FittedKeys, file: Path, name: str, unit: str | float | None, tick: Tick
) -> tuple[Stored, Animation]:
    centimetres = _centimetres(reduction._task, unit)
    task, keys = fbx_keys(reduction, centimetres, tick)
    if reduction.method not in ("linear", task.settings.choice.label):
        notice(f"Blender straightens an FBX file's keys, so it gets straight and not {reduction.method} ones")
    write_fbx(task.source.skeleton, keys, file, centimetres, name)
    animation = replace(as_parts(keys), skeleton=reduction.animation.skeleton)
    return StoredAsFbx(task, playbacks(keys)["blender"], keys), animation


def _write_gltf(reduction: FittedKeys, file: Path, name: str, unit: str | float | None) -> Stored:
    task, animation, settings = reduction._task, reduction.animation, reduction._task.settings
    metres_per_unit = _centimetres(task, unit) / 100
    if playable_tracks(animation) is not animation.tracks:
        notice(f"glTF cannot play these {reduction.method} keys, so it gets one a frame (.csv has the keys)")
    precisions: list[Precision | None] = [None]
    if settings.is_compressed:
        errors = _rounding_errors(reduction, QUANTISED_SHARE)
        precisions = [
            Precision({p: part * e for p, e in errors.items()}, min(part, 1) * _TIME_ERROR, task.pinned)
            for part in _COARSENESS
        ]
        precisions = precisions[1:] if task.tolerance is None else precisions
    for precision in precisions:
        keys = write_gltf(animation, file, metres_per_unit, name, precision)
        assert keys is not None
        stored = Stored(task, Played(keys, PLAYERS["web"]), keys)
        # A little is spare, since three.js normalises in one span and not in the next, whichever a key is in.
        if _holds(reduction, stored.deviations["web"], 0.997).all():
            break
    curve = "linear" if settings.whole_poses else settings.track_curve
    for player, deviation in sorted(stored.deviations.items(), key=lambda entry: entry[0] != "web"):
        is_promised = (
            curve in PLAYERS[player].curves and PLAYERS[player].rate_for(reduction.fps) == reduction.fps
        )
        if not is_promised or deviation.ratios[::2].max() <= 1:
            continue
        if player == "web" or reduction.players[player]["within_bounds"] is not False:
            require_bounds(task, deviation, "glTF, whose numbers have seven digits", _WRITE_MORE_DIGITS)
        # Only keys saved before they were fitted to this program come here.
        warn(f"these keys are out of bounds in {PLAYERS[player].program}; reducing again mends that")
    return stored


def _write_bvh(reduction: FittedKeys, file: Path, tick: Tick) -> tuple[Stored, Deviation]:
    """Each channel gets the decimals that its lever calls for. A frame then out of bounds gets more."""
    task, dense = reduction._task, sample(reduction.animation)
    source, judge = task.source, Judge(task.source, task.promised)
    if not dense.is_from_coordinates:
        guide = np.full((source.frame_count, len(source.skeleton.columns)), np.nan)
        guide[0] = source.at(slice(0, 1)).coordinates[0]  # so that the angles start on the source's own turn
        dense = Clip.from_transforms(source.skeleton, source.frame_time, dense.transforms, guide)
    dense, errors = with_channels_that_fit(dense), _rounding_errors(reduction, _DECIMAL_SHARE)
    steps = [
        np.degrees(errors[Part.ROTATION][node])
        if channel.turns
        else errors[Part.TRANSLATION if channel.moves else Part.SCALE][node]
        for node, channel in dense.skeleton.columns
    ]
    decimals = np.maximum(np.ceil(-np.log10(2 * np.array(steps))), 0)
    extra, rows = np.zeros(source.frame_count), dense.coordinates.copy()
    frames = np.arange(source.frame_count)
    while True:
        places = np.maximum(decimals + extra[frames, None], 6 * task.pinned[frames, None])
        exact, scales = dense.coordinates[frames], 10 ** np.minimum(places, _MOST_DECIMALS)
        rows[frames] = np.where(places > _MOST_DECIMALS, exact, np.rint(exact * scales) / scales)
        written = Clip.from_coordinates(dense.skeleton, source.frame_time, rows.copy())
        deviation = judge.measure(Resampled(written), tick if not extra.any() else silent)
        samples = np.flatnonzero(~_holds(reduction, deviation))
        frames = np.union1d(samples // 2, (samples + 1) // 2)
        if not len(frames := frames[extra[frames] <= _MOST_DECIMALS]):
            break
        extra[frames] += np.maximum(extra[frames] - 1, 1)
    written.origin = source.origin
    write_bvh(written, file, is_reduced=True)
    return Stored(task, Resampled(written)), deviation

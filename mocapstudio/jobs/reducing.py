"""Writing a reduction, checked as it will be played."""

from pathlib import Path

import numpy as np

from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.formats.bvh.writing import write_bvh
from mocapstudio.formats.files import PathLike, check_writable, output_suffix, replacing
from mocapstudio.formats.gltf.as_played import as_played
from mocapstudio.formats.gltf.tracks import playable_tracks
from mocapstudio.formats.gltf.writing import write_gltf
from mocapstudio.formats.key_csv import write_key_csv
from mocapstudio.interpolation.sampling import Sampler, sample
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.units import parse_unit, real_unit
from mocapstudio.problems import notice, reporting_to, warn
from mocapstudio.reduction.bounds import Judge, Player, Resampled
from mocapstudio.reduction.progress import Tick, silent
from mocapstudio.reduction.result import Reduction, loose_midpoints, require_bounds, summarise

REDUCTION_SUFFIXES = (".glb", ".gltf", ".bvh", ".csv")


def check_reduction_output(path: PathLike) -> str:
    """The extension of `path`, if a reduction can be written there."""
    suffix = output_suffix(path, REDUCTION_SUFFIXES)
    check_writable(path)
    return suffix


def write_reduction(
    reduction: Reduction, path: PathLike, unit: str | float | None = None, progress: Tick | None = None
) -> Reduction:
    """Write .glb or .gltf keys, resampled .bvh, or .csv keys, and return the result as that file plays it.

    If the file would not hold the bounds, that is an error and nothing is written. `unit` is the clip's, for
    a reduction that was made without one.
    """
    suffix, task, animation = check_reduction_output(path), reduction._task, reduction.animation
    if suffix == ".csv":
        scale = task.report_scale if unit is None else parse_unit(unit).centimetres
        write_key_csv(animation, path, task.start, scale)
        return reduction
    with replacing(path) as file:
        if suffix == ".bvh":
            medium, advice = "BVH, as written", "loosen it, or write .csv"
            player = _write_bvh(reduction, file)
        else:
            medium, advice = "glTF, whose numbers have seven digits", "loosen it, or write .bvh or .csv"
            player = _write_gltf(reduction, file, unit)
        deviation = Judge(task.source, task.promised).measure(player, progress or silent)
        require_bounds(task, deviation, medium, advice)
    if loose := sorted({*loose_midpoints(task, deviation)} - {*loose_midpoints(task, reduction._deviation)}):
        warn(
            f"as {suffix} plays it, the motion strays more than twice the tolerance between frames "
            f"{loose[0]} and {loose[0] + 1}; the bound holds on every frame"
        )
    return summarise(task, animation, deviation)


def _write_gltf(reduction: Reduction, file: Path, unit: str | float | None) -> Player:
    task, animation = reduction._task, reduction.animation
    known = task.file_unit if unit is None else None
    metres_per_unit = (known or real_unit(task.clip, unit)).centimetres / 100
    if playable_tracks(animation) is not animation.tracks:
        notice(f"glTF cannot play these {reduction.method} keys, so it gets one a frame (.csv has the keys)")
    write_gltf(animation, file, metres_per_unit)
    return Sampler(as_played(animation, metres_per_unit))


def _write_bvh(reduction: Reduction, file: Path) -> Player:
    source, dense = reduction._task.source, sample(reduction.animation)
    skeleton = source.skeleton
    if not dense.is_from_coordinates:
        guide = np.full((source.frame_count, len(skeleton.columns)), np.nan)
        guide[0] = source.at(slice(0, 1)).coordinates[0]  # so that the angles start on the source's own turn
        dense = Clip.from_transforms(skeleton, source.frame_time, dense.transforms, guide)
    write_bvh(dense, file)
    with reporting_to(lambda level, message: None):  # any remark was made when the source was read
        written = read_bvh(file)
    order = np.argsort(list(skeleton.depth_first()))
    if (np.diff(order) != 1).any():
        rotations, translations, scales = written.transforms
        parts = Transforms(
            rotations[:, order], translations[:, order], None if scales is None else scales[:, order]
        )
        written = Clip.from_transforms(skeleton, source.frame_time, parts)
    return Resampled(written)

"""`reduce`: few keys within a bound, for one clip or for many."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.characters.writing import is_character, is_copy
from mocapstudio.files.folders import name_outputs
from mocapstudio.files.opening import Source, files_read, open_upright
from mocapstudio.files.outputs import check_outputs, make_folder
from mocapstudio.files.reductions import check_player_reads
from mocapstudio.formats.files import PathLike, output_suffix, replacing
from mocapstudio.formats.table import holding, is_ours, output_format
from mocapstudio.interpolation.choices import MethodLike
from mocapstudio.problems import Tick, UsageError, notice, quoted, silent, within
from mocapstudio.reduction.settings import Settings
from mocapstudio.verbs.arguments import (
    Frames,
    Names,
    Paths,
    key_frames,
    listed,
    method_files,
    method_names,
    reads_clips,
)
from mocapstudio.verbs.batches import batch_files, destination, is_batch
from mocapstudio.verbs.character_reduction import reduce_in_place
from mocapstudio.verbs.reducing import Reducing, is_in_place, reduce_one
from mocapstudio.verbs.reduction_summary import Summary


@reads_clips
def reduce(
    clip: Source | Iterable[PathLike],
    tolerance: str | float | None = None,
    *,
    count: int | None = None,
    ratio: str | float | None = None,
    mode: str | None = None,
    curve: str | None = None,
    method: MethodLike | None = None,
    max_angle: float | None = None,
    shell: str | float | None = 0.0,
    joint_tolerances: Mapping[str, str | float] | Names | None = None,
    pin: Frames | None = (),
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
    up: str | None = None,
    player: str | None = None,
    planted: str | float | None = None,
    resample: float | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    plot: PathLike | None = None,
    plugins: Paths | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Any:  # a `Reduction` for one clip, which a type checker cannot tell from a folder's path
    """Few keys that keep every joint and end site within `tolerance` of `clip`, on every frame.

    A length is a text such as '1cm', or a number in file units. In place of a tolerance, `count` or `ratio`
    ('5%' or 0.05) limits the keys, and the error is made small.

    `mode` 'tracks', the default, fits each joint's own keys, with a `curve` of 'linear' (the default),
    'smooth' or 'cubic'. 'poses' takes whole poses from the clip, joined by `method`. `player` chooses for a
    program: 'blender', 'web', 'godot' or 'unity'. `resample` reduces at another frame rate.

    Local rotations stay within `max_angle` degrees (10 by default), and positions halfway between frames
    within twice the tolerance. `shell` bounds the points that far around each joint too. `joint_tolerances`
    maps names to tighter bounds, for those joints and all below them, and `planted` is one for feet while
    they stay still. The frames in `pin` are kept exactly. `unit` is the file's, as in `compare`.
    So is `up`, from which a glTF or FBX output is turned to Y.

    `output` is a .glb, .gltf, .fbx, .bvh or .csv file, and the `Reduction` then describes that file. Several
    files, or a folder, go into the folder `output` as `format`, and give a table with a row for each.

    The path of a glTF file is reduced in place, unless `output` is not glTF: every animation, or just the one
    named by `animation`, with the bound on its skin too, and with all else in the file as it was.

    `progress` is called often with the part done, from 0 to 1, and cancels the work by raising.

    >>> reduction = mocapstudio.reduce(clip, "1cm", unit="cmu", joint_tolerances={"LeftFoot": "2mm"})
    >>> reduction.key_share, mocapstudio.sample(reduction.animation)
    """
    (pins, pin_files), read_as, tick = key_frames(pin), Reading(up=up, **reading), progress or silent
    given = listed(clip)
    is_many = is_batch(given) or scheduler is not None
    folder, suffix = _destination(output, format, is_many, not is_many and is_character(given[0]))
    if plot is not None:
        output_suffix(plot, holding("plot"))
        if Path(plot).parent != folder:  # that folder is yet to be made
            output_format(plot, "plot")
    with method_names(method, plugins) as names:
        settings = Settings(
            tolerance=tolerance,
            count=count,
            ratio=ratio,
            mode=mode and mode.lower(),
            curve=curve.lower() if curve else "linear" if suffix == ".fbx" and not names else None,
            method=names[0] if names else None,
            max_angle=max_angle,
            shell=shell or 0.0,
            joint_tolerances=_joint_tolerances(joint_tolerances),
            pin=tuple(pins or ()),
            start=start,
            end=end,
            unit=unit,
            player=player and player.lower(),
            planted=planted,
            resample=resample,
            for_players=output is None or player is not None or suffix not in (".bvh", ".csv"),
        )
        if output is not None:
            check_player_reads(settings.player, ".glb" if suffix == ".vrma" else suffix, output)
        inputs: list[PathLike | None] = [*pin_files, *method_files([settings.choice], plugins)]
        if is_many:
            places = batch_files(given, read_as, folder)
            outputs = {} if folder is None else name_outputs(places, folder, suffix)
            outputs = {file: _in_folder(file, path, format) for file, path in outputs.items()}
            sources = {path: file for file, path in outputs.items()}
            inputs += files_read(places, read_as)
            check_outputs(inputs, [plot], sources, force, lambda path: _may_replace(path, sources[path]))
            batch = Reducing(settings, read_as, plot is not None, force, jobs, scheduler)
            reductions = batch.run({file: outputs.get(file) for file in places}, tick)
            _plot(reductions._summaries, plot)
            return reductions
        target, step = None if output is None else Path(output), within(tick, 0, 1 if plot is None else 1 / 8)
        opened = (
            None if is_in_place(given[0], Path(f"out{suffix}"), read_as) else open_upright(given[0], read_as)
        )
        file = Path(opened.name if opened else given[0])
        if folder:
            target = _in_folder(file, folder / f"{file.stem}{suffix}", format if opened is None else suffix)
        inputs += opened.files if opened else [file]
        derived = [target] if folder and target else []
        check_outputs(inputs, [plot, output], derived, force, lambda path: _may_replace(path, file))
        if folder:
            make_folder(folder)
        if opened:
            reduction = reduce_one(opened, settings, target, step)
        else:
            reduction = reduce_in_place(file, read_as, settings, target, force, step)
        if plot is not None:
            _plot([replace(reduction._summary(), sweep=reduction._sweep(within(tick, 1 / 8, 1)))], plot)
        return reduction


def _in_folder(file: Path, output: Path, format: str | None) -> Path:
    """A VRM animation is of use only as such."""
    return output.with_suffix(".vrma") if format is None and file.suffix.lower() == ".vrma" else output


def _may_replace(output: Path, file: Path) -> bool:
    """A character that cannot be made smaller is copied."""
    return is_ours(output) or (is_character(file) and is_copy(output, file))


def _joint_tolerances(typed: Mapping[str, str | float] | Names | None) -> dict[str, str | float]:
    """From texts such as 'LeftFoot,RightFoot=2mm' and 'Head=5mm,Hips=0,5cm'."""
    if isinstance(typed, Mapping):
        return dict(typed)
    tolerances: dict[str, str | float] = {}
    for text in listed(typed):
        groups = list(re.finditer(r"(.+?)=\s*([^=,;]+(?:,\d[^=,;]*(?=[,;]|$))?)(?:[,;]|$)", text))
        if not groups or groups[-1].end() != len(text):
            raise UsageError(f"a joint's tolerance looks like LeftFoot,RightFoot=2mm, not {quoted(text)}")
        tolerances |= {name.strip(): group[2] for group in groups for name in group[1].split(",")}
    return tolerances


def _destination(
    output: PathLike | None, format: str | None, is_many: bool, from_character: bool
) -> tuple[Path | None, str]:
    """The folder that `output` names, if it names one, and the suffix of what is written."""
    folder, suffix = destination(output, format, holding("keys"), ".glb", is_many)
    if output is not None and folder is None:
        output_format(output, "character" if from_character and is_character(output) else "keys")
    return folder, suffix


def _plot(summaries: Sequence[Summary], path: PathLike | None) -> None:
    if path is None or not summaries:
        return
    from mocapstudio.report.reduction_plot import sweep_figure  # matplotlib is slow to import

    names = [summary.name for summary in summaries]
    names = names if len(set(names)) == len(names) else [summary.figures["file"] for summary in summaries]
    with replacing(path) as file:
        sweeps = {
            name: summary.sweep for name, summary in zip(names, summaries, strict=True) if summary.sweep
        }
        sweep_figure(sweeps).savefig(file, format="png", dpi=140)
    notice(f"wrote {path}")

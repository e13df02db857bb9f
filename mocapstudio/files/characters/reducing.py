"""Reducing every animation of a character, or one of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.files.changes import unit_unless_stated
from mocapstudio.files.characters.search import Found, Search, as_it_is, deviations
from mocapstudio.files.characters.source import Character, Source, target_of
from mocapstudio.formats.animations import animation_names, chosen_animation
from mocapstudio.formats.files import located
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy
from mocapstudio.formats.gltf.reading import as_animation, is_at_rest, read_channels
from mocapstudio.formats.gltf.rewriting import NewAnimation, with_animations
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.problems import Tick, notice, within
from mocapstudio.reduction.bounds import Bounds, Deviation
from mocapstudio.reduction.players import PLAYERS
from mocapstudio.reduction.result import FittedKeys, Stored, summarise
from mocapstudio.reduction.settings import Settings


class ReducedAnimation(NamedTuple):
    name: str
    is_changed: bool
    fitted: FittedKeys
    source_keys: int
    skin_max: float
    size: int  # in bytes, with its JSON
    source_size: int
    cleaning: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class ReducedCharacter:
    asset: Asset
    animations: Sequence[NewAnimation | int]  # all that the file will have
    compress: bool
    is_cut: bool
    results: Sequence[ReducedAnimation] = ()

    @property
    def source_size(self) -> int:
        return len(self.asset.content) + sum(file.stat().st_size for file in self.asset.buffer_files)

    def files(self, path: Path) -> dict[Path, bytes]:
        files = with_animations(self.asset, self.animations, path, self.compress)
        is_same = all(isinstance(each, int) for each in self.animations) and not self.asset.buffer_files
        if (
            is_same
            and self.asset.is_binary != (path.suffix.lower() == ".gltf")
            and size_of(files) > self.source_size
        ):
            return {path: self.asset.content}
        return files


def size_of(files: dict[Path, bytes]) -> int:
    return sum(map(len, files.values()))


@np.errstate(all="ignore")  # overflow is reported once, by the judge
def reduce_character(
    path: Path, reading: Reading, settings: Settings, output: Path, tick: Tick
) -> tuple[ReducedCharacter, dict[Path, bytes]]:
    """The result, and the files that it makes as `output`. They are not written yet."""
    asset = Asset(path)
    character, listed = Character(asset, Hierarchy(asset)), asset.document.animations
    names = animation_names([each.name for each in listed])
    only = None if reading.animation is None else chosen_animation(path, names, reading.animation)
    indices = [index for index, each in enumerate(listed) if each.channels and only in (None, index)]
    if not indices:
        raise asset.refusal("there is no animation in it to reduce")
    given_unit, settings, sources = settings.unit, replace(settings, unit="cm"), {}
    for number, index in enumerate(indices):
        tick(0.1 * number / len(indices))
        sources[index] = Source(character, index, settings, reading)
    if given_unit is not None:
        unit_unless_stated(sources[indices[0]].task.clip, given_unit)
    # An engine that goes from one animation to the next may leave a part that the second lacks where it was.
    moving = {
        target_of(track)
        for index, each in enumerate(listed)
        if each.channels
        for track in (
            sources[index].own
            if index in sources
            else as_animation(character.hierarchy, *read_channels(asset, character.hierarchy, index))
        ).tracks
        if not is_at_rest(character.hierarchy, track)
    }
    compress = settings.is_compressed or asset.needs_meshopt
    quantise = compress or asset.document.extension("VRMC_vrm_animation") is None
    found = {
        index: Search(source, moving, compress, quantise).smallest(
            within(tick, 0.1 + 0.85 * number / len(sources), 0.1 + 0.85 * (number + 1) / len(sources))
        )
        for number, (index, source) in enumerate(sources.items())
    }
    animations = [(found[index].new if index in found else None) or index for index in range(len(listed))]
    reduced = ReducedCharacter(asset, animations, compress, any(not s.is_whole for s in sources.values()))
    files = reduced.files(output)
    if (
        size_of(files) > reduced.source_size
        and not reduced.is_cut
        and not any(s.is_cleaned for s in sources.values())
    ):
        found = {index: as_it_is(source) for index, source in sources.items()}
        reduced = replace(reduced, animations=range(len(listed)))
        files = reduced.files(output)
    if all(each.new is None for each in found.values()):
        notice(located(path, None, "no smaller keys hold the bounds, so the file's own stay"))
    results = [_measured(names[index], sources[index], found[index]) for index in indices]
    tick(1.0)
    return replace(reduced, results=results), files


@dataclass(frozen=True, eq=False, kw_only=True)
class _InCharacter(Stored):
    measured: dict[str, Deviation]

    @cached_property
    def deviations(self) -> dict[str, Deviation]:
        return self.measured


def _measured(name: str, source: Source, found: Found) -> ReducedAnimation:
    task, asset = source.task, source.character.asset
    is_packed = task.settings.is_compressed or asset.needs_meshopt
    players = [player for player, known in PLAYERS.items() if known.reads_meshopt or not is_packed]
    measured = dict(zip(players, deviations(source, found, players), strict=True))
    keys = source.tidy(found.channels)
    stored = _InCharacter(task, Sampler(keys), keys, measured=measured)
    fitted = summarise(task, keys, measured["web"], stored)
    count, source_count = (
        sum(len(k.seconds) for k in each.values()) for each in (found.channels, source.channels)
    )
    if not task.settings.whole_poses:
        fitted = replace(
            fitted, keys=count, key_share=min(count / source_count, 1.0) if source_count else 1.0
        )
    skin = source.judge.with_bounds(Bounds(np.ones(len(keys.skeleton)), np.pi, task.promised.shells))
    skin_max = float(deviations(source, found, ["web"], skin)[0].length_ratios[::2].max()) * task.report_scale
    size = asset.animation_bytes(source.index)
    return ReducedAnimation(
        name, found.new is not None, fitted, source_count, skin_max, found.size, size, source.cleaning
    )

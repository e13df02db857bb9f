"""One animation of a character, made ready to reduce."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mocapstudio.cleaning.steps import Cleaned
from mocapstudio.document.capture import Reading
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import Hierarchy, moved_by
from mocapstudio.formats.gltf.reading import as_animation, key_times, read_channels
from mocapstudio.formats.gltf.samplers import Keys
from mocapstudio.formats.gltf.skins import skin_radii
from mocapstudio.formats.gltf.timing import grid_of, time_noise
from mocapstudio.interpolation.baking import baked_tracks
from mocapstudio.interpolation.sampling import Sampler, sample
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.clip import Origin
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.sizes import MAX_POSES
from mocapstudio.problems import UsageError
from mocapstudio.reduction.bounds import Judge, Resampled
from mocapstudio.reduction.settings import Settings
from mocapstudio.reduction.stilling import stilled
from mocapstudio.reduction.task import make_task

Target = tuple[int, Part]  # a node of the file, and a part of its transform

CANNOT_CUT = "an animation with morph weights or the like is reduced whole, so give it no range"
# The least and most of the bounds for holding tracks still, which saves most in a short animation.
_STILLING_SHARES, _SHORT_FRAMES = (0.03, 0.25), 60
# A source that strays from straight lines between frames by this many tolerances is given finer frames.
_MOST_BULGE, _FINEST_RATE = 0.25, 480


def target_of(track: Track) -> Target:
    return track.joint, Part(track.target)


def normalised(channels: Mapping[Target, Keys]) -> dict[Target, Keys]:
    return {
        target: keys._replace(rows=quaternions.normalised(keys.rows))
        if keys.rows.shape[1:] == (1, 4)
        else keys
        for target, keys in channels.items()
    }


@dataclass(eq=False)
class Character:
    asset: Asset
    hierarchy: Hierarchy

    @cached_property
    def radii(self) -> Floats:
        return skin_radii(self.asset, self.hierarchy)


class Source:
    """`own` has the animation's keys on the frames of `task`, and `judge` measures against its curves."""

    def __init__(self, character: Character, index: int, settings: Settings, reading: Reading) -> None:
        self.character, self.index = character, index
        asset, hierarchy = character.asset, character.hierarchy
        self.channels, grid = read_channels(asset, hierarchy, index, reading.fps)
        self._described = described = asset.document.animations[index]
        self.channel_count = len(described.channels)
        inputs = [described.samplers[channel.sampler].input for channel in described.channels]
        times = {accessor: key_times(asset, accessor) for accessor in set(inputs)}
        self._times = [times[accessor] for accessor in inputs]
        self._seconds = np.unique(np.concatenate(list(times.values())))
        self._frame_time = grid.frame_time
        grid, span = grid._replace(slack=time_noise(self._seconds)), float(np.ptp(self._seconds))
        if grid.frame_count > 1 and abs(span - (grid.frame_count - 1) * grid.frame_time) > grid.slack:
            grid = grid._replace(frame_time=span / (grid.frame_count - 1))  # so that its length stays
        self._grid = grid
        clip = sample(as_animation(hierarchy, self.channels, grid))
        clip.origin = Origin(described.name or asset.path.stem, path=asset.path, unit="cm")
        done = reading.cleaned(clip)
        self.cleaning, self.is_cleaned = (
            done.described() if done else None,
            bool(done and done.clip is not clip),
        )
        if done:
            clip = done.clip
            self._add_channels_for(done)
        self.task = task = make_task(clip, settings, character.radii)
        self.is_cut = task.end - task.start + 1 < grid.frame_count
        self.is_whole = not self.is_cut and task.step == 1 and not self.is_cleaned
        self.others = {n for n in range(self.channel_count) if self.target(n) not in self.channels}
        if self.is_cut and self.others:
            raise UsageError(CANNOT_CUT)
        # A jump is no line between frames.
        self.jumps = {
            target
            for target, keys in self.channels.items()
            if self.is_whole
            and np.ptp(keys.rows, axis=0).any()
            and (keys.interpolation == "STEP" or not np.diff(keys.seconds).all())
        }
        if self.is_whole:
            self._refine()
            self.own = as_animation(hierarchy, self.channels, self._grid)
            self.judge = Judge(
                self.task.source, self.task.promised, True, Sampler(self.played(self.channels))
            )
        else:
            source = task.source
            self._grid = grid._replace(
                start=0.0 if self.is_cut else grid.start,
                frame_time=source.frame_time,
                frame_count=source.frame_count,
            )
            tracks = tuple(track for track in baked_tracks(source) if target_of(track) in self.channels)
            unkeyed = tuple(
                t for t in as_animation(hierarchy, {}, grid).tracks if target_of(t) not in self.channels
            )
            self.own = Animation(source.skeleton, source.frame_time, source.frame_count, tracks + unkeyed)
            self.judge = Judge(source, task.promised, True)
        least, most = (0.0, 0.0) if task.tolerance is None or settings.pin else _STILLING_SHARES
        share = max(least, most * min(_SHORT_FRAMES / task.source.frame_count, 1))
        self.own, self.share_taken = stilled(self.own, hierarchy.rest, self.judge, share)

    def _add_channels_for(self, done: Cleaned) -> None:
        """Cleaning may move a part that the file has no keys for."""
        hierarchy, skeleton = self.character.hierarchy, done.clip.skeleton
        for change in done.changes:
            place = skeleton.index(change.joint)
            part = Part.TRANSLATION if change.part == "position" else Part(change.part)
            rest = hierarchy.rest[part][place] / hierarchy.factors[part][place]
            target = skeleton.joints[place].id, part
            self.channels.setdefault(target, Keys(self._seconds[:1], rest[None, None], "LINEAR"))

    def target(self, channel: int) -> Target | None:
        return moved_by(self._described.channels[channel])

    def _refine(self) -> None:
        """Cubic keys, and keys off the grid, have motion between the frames that the fit must see."""
        hierarchy = self.character.hierarchy
        smooth = {target: keys for target, keys in self.channels.items() if target not in self.jumps}
        while self.task.tolerance is not None and (count := self._grid.frame_count) > 1:
            task, grid = self.task, self._grid
            curves = as_animation(hierarchy, smooth, grid)
            if not any(t.tangents is not None or (t.times % 1).any() for t in curves.tracks):
                return
            sampler = Sampler(curves)
            bulge = Judge(task.source, task.promised, truth=sampler).measure(Resampled(sampler)).length_ratios
            is_finest = grid.frame_time < 2 / _FINEST_RATE or 2 * count * len(hierarchy.nodes) > MAX_POSES
            if 2 * bulge.max() <= _MOST_BULGE or is_finest:
                return
            self._grid = grid._replace(frame_time=grid.frame_time / 2, frame_count=2 * count - 1)
            pinned, planted = np.zeros(2 * count - 1, bool), task.promised.planted
            pinned[::2] = task.pinned
            promised = replace(
                task.promised, planted=None if planted is None else planted.repeat(2, axis=0)[:-1]
            )
            source = sample(as_animation(hierarchy, self.channels, self._grid))
            self.task = replace(task, source=source, pinned=pinned, promised=promised)

    def seconds(self, frames: Floats) -> Floats:
        """Where the file had a key, its very time."""
        seconds, known = self._grid.start + frames * self._grid.frame_time, self._seconds
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, seconds)]
        return np.where((np.abs(nearest - seconds) <= self._grid.slack) & self.is_whole, nearest, seconds)

    def ends_of(self, channels: Iterable[int]) -> set[float]:
        """The frames on which these channels begin and end."""
        return {float(frame) for n in channels for frame in self._grid.frames(self._times[n][[0, -1]])}

    def rate_to_state(self, channels: Iterable[Keys], carried: Iterable[int]) -> float | None:
        """The animation's rate, if these keys no longer show it."""
        times = [*(keys.seconds for keys in channels), *(self._times[number] for number in carried)]
        frame_time = self._frame_time if self.is_whole else self._grid.frame_time
        return None if np.isclose(grid_of(times).frame_time, frame_time) else frame_rate(frame_time)

    def tidy(self, channels: Mapping[Target, Keys]) -> Animation:
        """As reading a file with these channels gives them, with the most keyed track first."""
        keys = as_animation(self.character.hierarchy, normalised(channels), self._grid)
        return replace(keys, tracks=tuple(sorted(keys.tracks, key=lambda track: -len(track.times))))

    def played(self, channels: Mapping[Target, Keys]) -> Animation:
        """Exactly what a file with these channels holds."""
        return as_animation(self.character.hierarchy, channels, self._grid, exact=True)

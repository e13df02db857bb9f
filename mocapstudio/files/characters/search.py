"""Packing each set of keys as coarsely as holds the bounds, and choosing the smallest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from mocapstudio.files.characters.candidates import Candidate, candidates
from mocapstudio.files.characters.source import Source, Target, normalised, target_of
from mocapstudio.formats.gltf.container import Buffer
from mocapstudio.formats.gltf.reading import is_at_rest
from mocapstudio.formats.gltf.rewriting import NewAnimation, spanning
from mocapstudio.formats.gltf.samplers import Keys, PackedKeys, packed_keys, packed_times
from mocapstudio.interpolation import curves
from mocapstudio.interpolation.baking import LINEAR
from mocapstudio.model.animation import Part, Track
from mocapstudio.problems import MocapError, Tick
from mocapstudio.reduction.bounds import Deviation, Judge
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.placing import PARTS
from mocapstudio.reduction.players import PLAYERS, Played
from mocapstudio.reduction.source_tracks import SourceTracks

# Multiples of the share that is left for rounding, tried in turn. Without meshopt there is only int16 or not.
_COARSENESS = {
    True: (8, 4, 2.8, 2, 1.7, 1.4, 1.2, 1, 0.85, 0.7, 0.5, 0.35, 1 / 4, 1 / 8, 1 / 32, 1e-3, 0),
    False: (64, 8, 2, 1, 1 / 2, 1 / 4, 1 / 16, 0),
}
_TIME_ERROR, _MANY_TIMES = 1e-3, 300  # frames, and how many times make it worth compressing them
_LIMIT = 0.997  # the rest is for players that work in float32


class Found(NamedTuple):
    new: NewAnimation | None  # None for the animation as it is
    channels: Mapping[Target, Keys]  # as the file has them
    own: Collection[Target]  # the tracks that are the source's
    size: int  # in bytes, with its JSON


def as_it_is(source: Source) -> Found:
    return Found(None, source.channels, source.channels, source.character.asset.animation_bytes(source.index))


def deviations(
    source: Source, found: Found, players: Sequence[str], judge: Judge | None = None
) -> list[Deviation]:
    """Where a program bends the source's own keys, it does so in both files, so that is no deviation."""

    def played(name: str) -> Played:
        def rule(track: Track) -> curves.Fitted:
            is_own = target_of(track) in found.own and (name != "web" or track.curve != LINEAR[Part.ROTATION])
            return curves.of_track(track) if is_own or found.new is None else PLAYERS[name].rule(track)

        # Only three.js leaves a quantised key its length.
        keys = source.played(found.channels if name == "web" else normalised(found.channels))
        return Played(keys, PLAYERS[name]._replace(rule=rule))

    return (judge or source.judge).measure_each([played(name) for name in players])


@dataclass(eq=False)
class Search:
    source: Source
    moving: Collection[Target]  # in any animation of the file
    compress: bool
    quantise: bool

    def smallest(self, tick: Tick) -> Found:
        source, task = self.source, self.source.task
        self._budgets = Budgets(SourceTracks(task.source), task.promised)
        packed = [self._packed(candidate) for candidate in candidates(source, self.compress, tick)]
        options = [*([as_it_is(source)] if source.is_whole else []), *filter(None, packed)]
        if not options:
            raise MocapError(
                "the tolerance is too tight for glTF, whose numbers have seven digits; loosen it"
            )
        return min(options, key=lambda found: found.size)

    def _packed(self, candidate: Candidate) -> Found | None:
        source, settings, carried = self.source, self.source.task.settings, candidate.carried
        numbers = source.others | {n for n in range(source.channel_count) if source.target(n) in carried}
        tracks = self._written([t for t in candidate.tracks if target_of(t) not in carried], numbers)
        curve = "linear" if settings.whole_poses else settings.track_curve
        players = ["web", *["blender"] * (not self.compress and curve in PLAYERS["blender"].curves)]
        failed = None
        for coarseness in _COARSENESS[self.compress] if self.quantise else (0,):
            try:
                channels = self._channels(tracks, coarseness * candidate.share, coarseness >= 0.25)
            except MocapError:  # keys that float32 times cannot tell apart
                continue
            content = [
                array.values.tobytes() for keys in channels.values() for array in (keys.times, keys.rows)
            ]
            keys = {target: each.read_back() for target, each in channels.items()}
            new = NewAnimation(channels, None, source.index, numbers)
            found = Found(
                new, keys | {target: source.channels[target] for target in carried}, candidate.own, 0
            )
            if content != failed and all(_holds(deviations(source, found, [name])[0]) for name in players):
                size = self._size(channels) + source.character.asset.animation_bytes(source.index, numbers)
                return found._replace(
                    new=new._replace(fps=source.rate_to_state(keys.values(), numbers)), size=size
                )
            failed = content
        return None

    def _written(self, tracks: Sequence[Track], carried: Collection[int]) -> list[Track]:
        """One key for whatever stays still, and none where no animation of the file takes it from rest."""
        source, hierarchy = self.source, self.source.character.hierarchy
        given = {target_of(track): track for track in tracks}
        skipped, written, spare = set(map(source.target, carried)), list[Track](), list[Track]()
        for node, part in (target for target in source.channels if target not in skipped):
            rest = Track(node, part, np.zeros(1), hierarchy.rest[part][[hierarchy.place[node]]], LINEAR[part])
            track = given.get((node, part), rest)
            if np.ptp(track.values, axis=0).max() <= 1e-12 and (
                track.tangents is None or not track.tangents.any()
            ):
                track = replace(rest, values=track.values[:1])
            is_needed = (node, part) in self.moving or not is_at_rest(hierarchy, track)
            (written if is_needed else spare).append(track)
        frames, reached = source.task.source.frame_count, source.ends_of(carried)
        return spanning(written or spare[: not {0, frames - 1} <= reached], frames, reached)

    def _channels(
        self, tracks: Sequence[Track], share: float, rounds_times: bool
    ) -> dict[Target, PackedKeys]:
        source, task, hierarchy = self.source, self.source.task, self.source.character.hierarchy
        frame_time, channels = task.source.frame_time, {}
        distinct = {track.times.tobytes(): len(track.times) for track in tracks}
        rounds_times &= self.compress and sum(distinct.values()) > _MANY_TIMES
        for track in tracks:
            place, part = hierarchy.place[track.joint], Part(track.target)
            error = share / max(float(self._budgets.lever(place, PARTS.index(part)).max()), 1e-30)
            is_end = (track.times == 0) | (track.times == task.source.frame_count - 1)
            times = packed_times(source.seconds(track.times), _TIME_ERROR * frame_time * rounds_times, is_end)
            # A loop's ends need no more bits, since equal values are rounded alike.
            exact = task.pinned[track.times.round().astype(np.int64)] if task.settings.pin else None
            scale = 1 / hierarchy.factors[part][place]
            channels[track.joint, part] = packed_keys(
                track, times, frame_time, scale, error, exact, self.compress
            )
        return channels

    def _size(self, channels: dict[Target, PackedKeys]) -> int:
        buffer = Buffer()
        described = [
            [keys.added_to(buffer), {"sampler": number, "target": {"node": node, "path": part}}]
            for number, ((node, part), keys) in enumerate(channels.items())
        ]
        return len(buffer.laid_out(self.compress)[0]) + len(
            msgspec.json.encode([described, buffer.accessors])
        )


def _holds(deviation: Deviation) -> bool:
    return bool(deviation.ratios[::2].max() <= _LIMIT and deviation.ratios.max() <= 1)

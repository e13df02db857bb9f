"""Packing each set of keys as coarsely as holds the bounds, and choosing the smallest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
_MOST_WORK = 250_000  # tracks × frames × nodes, up to which each track is tried with fewer bits
_MOST_BITS_CUT = 3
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
        source = self.source
        options = [
            (packed, candidate)
            for candidate in candidates(source, self.compress, tick)
            if (packed := self._packed(candidate))
        ]
        found = [as_it_is(source)] if source.is_whole else []
        for (best, share), candidate in sorted(options, key=lambda option: option[0][0].size)[:2]:
            found += [best, self._squeezed(best, candidate, share, tick)]
        if not found:
            raise MocapError(
                "the tolerance is too tight for glTF, whose numbers have seven digits; loosen it"
            )
        return min(found, key=lambda each: each.size)

    @cached_property
    def _budgets(self) -> Budgets:
        return Budgets(SourceTracks(self.source.task.source), self.source.task.promised)

    def _packed(self, candidate: Candidate) -> tuple[Found, float] | None:
        """With the share of the bounds that each track's rounding was given."""
        tracks, failed = self._written(candidate), None
        for coarseness in _COARSENESS[self.compress] if self.quantise else (0,):
            try:
                channels = self._channels(tracks, coarseness * candidate.share, coarseness >= 0.25)
            except MocapError:  # keys that float32 times cannot tell apart
                continue
            content = [
                part.values.tobytes() for keys in channels.values() for part in (keys.times, keys.rows)
            ]
            if content != failed and (found := self._verified(candidate, channels)):
                return found, coarseness * candidate.share
            failed = content
        return None

    def _squeezed(self, found: Found, candidate: Candidate, share: float, tick: Tick) -> Found:
        """With fewer bits for each track that can do without them, the longest first."""
        tracks, clip = self._written(candidate), self.source.task.source
        if not (self.compress and share) or len(tracks) * clip.frame_count * len(clip.skeleton) > _MOST_WORK:
            return found
        tracks.sort(key=lambda track: -len(track.times))
        for fewer in range(1, _MOST_BITS_CUT + 1):
            coarser, able = self._channels(tracks, share * 2**fewer, False), list[Track]()
            for track, (target, keys) in zip(tracks, coarser.items(), strict=True):
                assert found.new
                tick(1.0)
                channels = {**found.new.channels, target: found.new.channels[target]._replace(rows=keys.rows)}
                if smaller := self._verified(candidate, channels):
                    found, able = smaller, [*able, track]
            tracks = able
        return found

    def _verified(self, candidate: Candidate, channels: dict[Target, PackedKeys]) -> Found | None:
        source, settings, carried = self.source, self.source.task.settings, self._carried(candidate)
        curve = "linear" if settings.whole_poses else settings.track_curve
        players = ["web", *["blender"] * (not self.compress and curve in PLAYERS["blender"].curves)]
        keys = {target: each.read_back() for target, each in channels.items()}
        new = NewAnimation(channels, None, source.index, carried)
        found = Found(new, keys | {t: source.channels[t] for t in candidate.carried}, candidate.own, 0)
        if not all(_holds(deviations(source, found, [name])[0]) for name in players):
            return None
        size = self._size(channels) + source.character.asset.animation_bytes(source.index, carried)
        return found._replace(new=new._replace(fps=source.rate_to_state(keys.values(), carried)), size=size)

    def _carried(self, candidate: Candidate) -> set[int]:
        """The numbers of the file's channels that stay as they are."""
        source = self.source
        return source.others | {
            n for n in range(source.channel_count) if source.target(n) in candidate.carried
        }

    def _written(self, candidate: Candidate) -> list[Track]:
        """One key for whatever stays still, and none where no animation of the file takes it from rest."""
        source, hierarchy = self.source, self.source.character.hierarchy
        given, carried = {target_of(track): track for track in candidate.tracks}, self._carried(candidate)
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

"""The keys that hold an animation's bounds in the fewest bytes.

In a short animation a list of key times costs as much as a dozen keys, so the fewest keys are not the fewest
bytes. Several sets of keys are therefore packed, each as coarsely as holds the bounds, and the smallest wins.
"""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from mocapstudio.files.characters.source import Source, Target, normalised, target_of
from mocapstudio.formats.gltf.container import Buffer
from mocapstudio.formats.gltf.reading import is_at_rest
from mocapstudio.formats.gltf.rewriting import NewAnimation, spanning
from mocapstudio.formats.gltf.samplers import Keys, PackedKeys, packed_keys, packed_times
from mocapstudio.interpolation import curves
from mocapstudio.interpolation.baking import CUBIC, LINEAR, playable_tracks
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import frozen
from mocapstudio.model.animation import Part, Track
from mocapstudio.problems import MocapError, Tick, UsageError, within
from mocapstudio.reduction.bounds import Deviation, Judge
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.placing import PARTS
from mocapstudio.reduction.players import PLAYERS, Played
from mocapstudio.reduction.reduce import reduce_task
from mocapstudio.reduction.sharing import Prices, with_shared_times
from mocapstudio.reduction.source_tracks import SourceTracks

_PRICES = {
    False: Prices(105, 4, {Part.ROTATION: 8, Part.TRANSLATION: 12, Part.SCALE: 12}),
    True: Prices(105, 1.5, {Part.ROTATION: 3, Part.TRANSLATION: 3.5, Part.SCALE: 3.5}),
}
_ROUNDING_SHARES = {False: 0.03, True: 0.12}  # of the bounds, which a fit leaves
_COARSENESS = (4, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25, 1 / 8, 1 / 32, 1e-3, 0)  # of that share, tried in turn
_FEW_KEYS = 0.12  # of the source's; a fit with fewer is beyond the reach of whole poses
_TIME_ERROR, _MANY_TIMES = 1e-3, 300  # frames, and how many times make it worth compressing them
_LIMIT = 0.997  # the rest is for players that work in float32


class Found(NamedTuple):
    new: NewAnimation | None  # None for the animation as it is
    channels: Mapping[Target, Keys]  # as the file has them
    own: Collection[Target]  # the tracks that are the source's
    size: int  # in bytes, with its JSON


class _Candidate(NamedTuple):
    tracks: Sequence[Track]
    own: Collection[Target]
    share: float  # of the bounds, that it leaves for rounding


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
        packed = [self._packed(candidate) for candidate in self._candidates(tick)]
        options = [*([as_it_is(source)] if source.is_whole else []), *filter(None, packed)]
        if not options:
            raise MocapError(
                "the tolerance is too tight for glTF, whose numbers have seven digits; loosen it"
            )
        return min(options, key=lambda found: found.size)

    def _candidates(self, tick: Tick) -> Iterator[_Candidate]:
        source, settings = self.source, self.source.task.settings
        own = {target_of(track): track for track in source.own.tracks}
        if source.task.tolerance is None or settings.whole_poses or settings.track_curve != "linear":
            yield self._fitted(source.jumps, tick)  # these keys are asked for as they are
            return
        prices, count = _PRICES[self.compress], sum(len(track.times) for track in own.values())
        yield self._shared(fitted := self._fitted(source.jumps, within(tick, 0, 0.6)))
        dearer = {
            target_of(track)
            for track in fitted.tracks
            if target_of(track) in own
            and len(track.times) > 1
            and prices.times + len(track.times) * (prices.time + prices.values[Part(track.target)])
            > prices.values[Part(track.target)] * _rows(own[target_of(track)])
        }
        if sum(len(track.times) for track in fitted.tracks) >= _FEW_KEYS * count:
            if dearer - source.jumps:
                yield self._shared(self._fitted(source.jumps | dearer, within(tick, 0.6, 0.8)))
            yield self._fitted(source.jumps, within(tick, 0.8, 1), mode="poses")
            yield _Candidate(source.own.tracks, own, 1.0)

    def _fitted(self, kept: Collection[Target], tick: Tick, mode: str | None = None) -> _Candidate:
        source, task = self.source, self.source.task
        share = _ROUNDING_SHARES[self.compress] if task.tolerance is not None else 0.0
        left, skeleton = max(1 - share - source.share_taken, 0.25), source.own.skeleton
        promised = task.promised
        angle = promised.max_angle * (left if promised.max_angle < np.pi else 1)
        task = replace(
            task,
            settings=replace(task.settings, mode=mode or task.settings.mode),
            source=sample(source.own),
            promised=replace(
                promised,
                tolerances=frozen(promised.tolerances * left),
                max_angle=angle,
                planted_tolerance=promised.planted_tolerance * left,
            ),
            kept=frozenset((skeleton.index_of_id(node), part) for node, part in kept),
        )
        try:
            fitted = playable_tracks(reduce_task(task, tick).animation)
        except MocapError as error:
            if isinstance(error, UsageError) or task.settings.method:
                raise
            fitted, kept = source.own.tracks, source.channels  # the tolerance is too tight to fit anything
        own = {target_of(track): track for track in source.own.tracks}
        kept = {*kept, *(target for target, track in own.items() if len(track.times) == 1)}
        tracks = [own[target] if target in kept else t for t in fitted if (target := target_of(t)) in own]
        return _Candidate(tracks, kept, share)

    def _shared(self, candidate: _Candidate) -> _Candidate:
        lines = [t for t in candidate.tracks if len(t.times) > 1 and not self._is_carried(t, candidate)]
        shared = {target_of(track): track for track in with_shared_times(lines, _PRICES[self.compress])}
        return candidate._replace(tracks=[shared.get(target_of(track), track) for track in candidate.tracks])

    def _is_carried(self, track: Track, candidate: _Candidate) -> bool:
        """Whether the file's own channel stays, bytes and all."""
        target = target_of(track)
        return (
            len(track.times) > 1
            and target in candidate.own
            and (target in self.source.jumps or track.curve == CUBIC)
        )

    def _packed(self, candidate: _Candidate) -> Found | None:
        source, settings = self.source, self.source.task.settings
        carried = {target_of(track) for track in candidate.tracks if self._is_carried(track, candidate)}
        numbers = source.others | {n for n in range(source.channel_count) if source.target(n) in carried}
        tracks = self._written([t for t in candidate.tracks if target_of(t) not in carried], numbers)
        curve = "linear" if settings.whole_poses else settings.track_curve
        players = ["web", *["blender"] * (not self.compress and curve in PLAYERS["blender"].curves)]
        tried = set()
        for coarseness in _COARSENESS if self.quantise else (0,):
            with contextlib.suppress(MocapError):  # keys that float32 times cannot tell apart
                channels = self._channels(tracks, coarseness * candidate.share, coarseness >= 0.25)
                if (
                    seen := tuple(keys.rows.values.tobytes() for keys in channels.values())
                ) in tried and coarseness:
                    continue
                tried.add(seen)
                keys = {target: each.read_back() for target, each in channels.items()}
                new = NewAnimation(
                    channels, None, source.index, numbers, source.rate_to_state(keys.values(), numbers)
                )
                found = Found(new, keys | {t: source.channels[t] for t in carried}, candidate.own, 0)
                if all(self._holds(deviations(source, found, [name])[0]) for name in players):
                    return found._replace(
                        size=self._size(channels)
                        + source.character.asset.animation_bytes(source.index, numbers)
                    )
        return None

    def _holds(self, deviation: Deviation) -> bool:
        return bool(deviation.ratios[::2].max() <= _LIMIT and deviation.ratios.max() <= 1)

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
            exact = task.pinned[track.times.round().astype(np.int64)]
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


def _rows(track: Track) -> int:
    return len(track.times) * (3 if track.curve == CUBIC else 1)

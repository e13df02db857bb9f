"""Making straight keys hold their bounds whether a player joins their angles or their quaternions.

Each joint takes the rotation order in which straight angles stay nearest to its arcs, which is the one that
keeps away from gimbal lock. Then, wherever some player is out of bounds, the span most to blame is split.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.baking import LINEAR, playable_tracks
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, in_chunks
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import ROTATIONS, Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import Tick, silent
from mocapstudio.reduction.bounds import Bounds, Judge, Playback, Resampled, all_samples, allowance
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.euler_keys import Order, euler_angles, euler_skeleton, euler_tracks, own_order
from mocapstudio.reduction.fbx_players import playbacks, turned, worst_of
from mocapstudio.reduction.placing import PARTS, ROTATION
from mocapstudio.reduction.rounding import Rounding
from mocapstudio.reduction.source_tracks import SourceTracks

_LIMIT = 0.998  # of the bounds; the rest is for players that work in float32
_OWN_ORDER_BIAS = 1.05  # by which another order must be better than a joint's own


def _best_order(joint: Joint, track: Track) -> Order:
    """The one whose straight angles stay nearest to the arcs between the keys."""
    own = own_order(joint)
    if len(track.times) < 2:
        return own
    middles = curves.of_track(track)((track.times[1:] + track.times[:-1]) / 2)

    def cost(order: Order) -> float:
        angles = euler_angles(order, track.values)
        halfway = turned(order, (angles[1:] + angles[:-1]) / 2)
        strays = quaternions.angle_between(halfway, middles)
        return float(strays.sum() + 1e-3) * (1 if order == own else _OWN_ORDER_BIAS)

    return min(permutations(ROTATIONS), key=cost)


def _part_of(track: Track) -> Part:
    if isinstance(target := track.target, Part):
        return target
    return Part.ROTATION if target.turns else Part.TRANSLATION if target.moves else Part.SCALE


def _as_poses(rig: SourceTracks, animation: Animation) -> Iterator[Track]:
    """The source on the animation's key frames, as tracks of whole parts."""
    keyed = np.concatenate([[0, animation.period], *(track.times for track in animation.tracks)])
    frames = np.unique(np.clip(keyed.round(), 0, animation.period))
    for node, slot in np.argwhere(rig.has_track).tolist():
        values, part = rig.frames(node, slot).take(frames.astype(np.int64), axis=0, mode="clip"), PARTS[slot]
        yield Track(rig.skeleton.joints[node].id, part, frames, values, LINEAR[part])


class Splitter:
    """Holds the samples on which each track has a key. New keys lie on the animation's own curves."""

    def __init__(
        self,
        source: Clip,
        animation: Animation,
        whole_poses: bool,
        centimetres: float,
        is_edited: bool = False,
    ) -> None:
        self._rig, self._whole_poses, self._centimetres = SourceTracks(source), whole_poses, centimetres
        self._samples, self._rounding = all_samples(source.frame_count), Rounding(source, silent)
        # FBX has no limits, and neither had the fit. Keys edited by hand are played within them.
        skeleton = Skeleton(tuple(replace(joint, limits=None) for joint in animation.skeleton.joints))
        played = animation if is_edited else replace(animation, skeleton=skeleton)
        tracks = tuple(_as_poses(self._rig, animation)) if whole_poses else playable_tracks(played)
        self._animation = replace(animation, skeleton=skeleton, tracks=tracks)
        # New whole poses are the capture's own instead.
        self._fitted: Playback = Resampled(source) if whole_poses else Sampler(self._animation)
        self._tracks = {(skeleton.index_of_id(t.joint), PARTS.index(Part(t.target))): t for t in tracks}
        # A track that had to be baked starts from the keys that it was made of.
        keyed = defaultdict[tuple[int, Part | Channel], list[float]](list)
        for track in tracks if whole_poses else animation.tracks:
            keyed[track.joint, _part_of(track)] += np.clip(track.times, 0, animation.period).tolist()
        self._keys: dict[tuple[int, int], Ints] = {}
        for place, track in self._tracks.items():
            times = [*track.times[[0, -1]], *keyed[track.joint, track.target] * (len(track.times) > 1)]
            self._keys[place] = np.unique(np.rint(2 * np.array(times)).astype(np.int64))
        self._orders = {joint.id: own_order(joint) for joint in skeleton.joints}
        for (node, slot), track in self._tracks.items():
            if slot == ROTATION:
                self._orders[track.joint] = _best_order(skeleton.joints[node], track)
        self._skeleton = euler_skeleton(skeleton, tracks, self._orders)
        self._stored = {slot: self._euler(slot) for slot in self._tracks}

    def _target(self, slot: tuple[int, int], samples: Ints) -> Floats:
        if not self._whole_poses:
            return curves.of_track(self._tracks[slot])(samples / 2)
        values = self._rig.samples(*slot)
        return values[np.minimum(samples, len(values) - 1)]

    def _euler(self, slot: tuple[int, int]) -> list[Track]:
        joint, part, keys = self._tracks[slot].joint, PARTS[slot[1]], self._keys[slot]
        track = Track(joint, part, keys / 2, self._target(slot, keys), LINEAR[part])
        return euler_tracks(self._orders[joint], track, self._centimetres)

    def split(self, bounds: Bounds, tick: Tick, most_keys: float = math.inf) -> Animation:
        """Keys as `euler_keys` makes them. Where no key helps, they are left out of bounds."""
        judge, budgets = Judge(self._rig.source, bounds), Budgets(self._rig, bounds)
        self._levers = {slot: float(np.max(budgets.lever(*slot))) for slot in self._tracks}
        limits = np.minimum(self._rounding.room(bounds) / allowance(self._samples) * (1 + 1e-6), _LIMIT)
        doubtful, rounds = self._samples, 0
        while True:
            tick(1 - 0.8 ** (rounds := rounds + 1))
            tracks = tuple(track for slot in sorted(self._stored) for track in self._stored[slot])
            keys = replace(self._animation, skeleton=self._skeleton, tracks=tracks)
            played = list(playbacks(keys).values())
            deviation = worst_of(judge.measure_each(played, only=doubtful))
            excess = deviation.ratios / limits[doubtful]
            # An angle that is out of bounds may be any joint's.
            nodes = np.where(deviation.angle_ratios > deviation.length_ratios, -1, deviation.most_strained)
            breached = excess > 1
            changed = self._add_keys(
                played, doubtful[breached], nodes[breached], excess[breached], most_keys - self.count
            )
            if changed.any():
                changed[doubtful[breached]] = True
                doubtful = np.flatnonzero(changed)
            elif len(doubtful) == len(self._samples):
                return keys
            else:
                doubtful = self._samples

    def _culprits(self, played: list[Playback], samples: Ints, nodes: Ints) -> tuple[Ints, Floats]:
        """On each sample, the place in `_keys` of the track above the node that strays most, and how far."""
        parents, rows = self._skeleton.parents, np.arange(len(samples))
        is_above, at = np.repeat(nodes[:, None] < 0, len(parents), axis=1), nodes
        while (at >= 0).any():
            is_above[rows[at >= 0], at[at >= 0]] = True
            at = np.where(at >= 0, parents[at], -1)
        wanted, strays = self._fitted.at(samples / 2), np.zeros((len(samples), len(parents), 3))
        for shown in (each.at(samples / 2) for each in played):
            moved = np.linalg.norm(shown.translations - wanted.translations, axis=-1)
            turns = quaternions.angle_between(shown.rotations, wanted.rotations)
            scales = (np.ones(1) if clip.scales is None else clip.scales for clip in (shown, wanted))
            sized = np.abs(np.subtract(*scales)).max(axis=-1) + 0 * turns
            strays = np.maximum(strays, np.stack([moved, turns, sized], axis=-1))
        blame = np.stack(
            [
                strays[:, node, slot]
                * is_above[:, node]
                * np.where(nodes < 0, slot == ROTATION, self._levers[node, slot])
                * self._has_room(keys, samples)
                for (node, slot), keys in self._keys.items()
            ],
            axis=1,
        )
        return blame.argmax(axis=1), blame.max(axis=1)

    def _has_room(self, keys: Ints, samples: Ints) -> Bools:
        """For a key that would help on each sample. A whole pose is never put between two frames."""
        is_enclosed = (
            self._whole_poses & np.isin(samples - 1, keys) & np.isin(samples + 1, keys) & (samples % 2 == 1)
        )
        return ~np.isin(samples, keys) & ~is_enclosed & (len(keys) > 1)

    def _add_keys(
        self, played: list[Playback], samples: Ints, nodes: Ints, excess: Floats, spare: float
    ) -> Bools:
        """Adds a key for each peak of the excess. Returns whether each sample's pose may have changed."""
        changed = np.zeros(len(self._samples), bool)
        if not len(samples) or not self._keys:
            return changed
        chunks = in_chunks(np.arange(len(samples)), len(self._skeleton) // 4)
        found = [self._culprits(played, samples[chunk], nodes[chunk]) for chunk in chunks]
        culprits, blame = map(np.concatenate, zip(*found, strict=True))
        # Frames and the midpoints between them have bounds of their own, so a peak is among two either way.
        heights = np.zeros(len(self._samples) + 4)
        heights[samples + 2] = excess = np.where(blame > 1e-6, excess, 0.0)
        is_peak = (excess > 0) & (excess >= heights[samples[:, None] + np.arange(5)].max(axis=1))
        slots, added = list(self._keys), defaultdict[tuple[int, int] | None, dict[int, int]](dict)
        for peak in np.flatnonzero(is_peak)[np.argsort(-excess[is_peak], kind="stable")].tolist():
            slot, at = slots[culprits[peak]], int(samples[peak])
            keys = self._keys[slot]
            span = int(np.searchsorted(keys, at))
            begin = int(keys[span - 1]) if span else -1
            end = int(keys[span]) if span < len(keys) else len(self._samples)
            new = at
            if end - begin > 3:
                third = (end - begin) // 3
                new = min(max(at, begin + third), end - third)
                new += (new & 1) * (1 if new - begin < end - new else -1)
            if spare >= 1 and begin not in (by_span := added[None if self._whole_poses else slot]):
                by_span[begin], changed[max(begin, 0) : end], spare = new, True, spare - 1
        for slot, keys in self._keys.items():
            if len(keys) > 1 and (new_keys := added[None if self._whole_poses else slot]):
                self._keys[slot] = np.union1d(keys, list(new_keys.values()))
                self._stored[slot] = self._euler(slot)
        return changed

    @property
    def count(self) -> int:
        counts = [len(keys) for keys in self._keys.values()]
        return max(counts, default=0) if self._whole_poses else sum(counts)

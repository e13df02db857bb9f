"""Straight keys that hold their bounds in FBX, whether a player joins their angles or their quaternions.

They are fitted as for glTF. Each joint takes the rotation order in which straight angles
stay nearest to those arcs, which is the one that keeps away from gimbal lock. Then, wherever some player is
out of bounds, the span that is most to blame is split.
"""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.baking import LINEAR, playable_tracks
from mocapstudio.interpolation.sampling import Sampler, sample
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, in_chunks
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import ROTATIONS
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Joint
from mocapstudio.model.units import skeleton_span
from mocapstudio.problems import Tick, UsageError, silent, within
from mocapstudio.reduction.bounds import Bounds, Judge, Playback, Resampled, all_samples, allowance
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.euler_keys import Order, euler_angles, euler_skeleton, euler_tracks, own_order
from mocapstudio.reduction.fbx_players import playbacks, turned, worst_of
from mocapstudio.reduction.placing import PARTS, ROTATION
from mocapstudio.reduction.poses import is_slerp
from mocapstudio.reduction.reduce import reduce_task
from mocapstudio.reduction.result import FittedKeys, possible_keys
from mocapstudio.reduction.rounding import Rounding
from mocapstudio.reduction.settings import parse_ratio
from mocapstudio.reduction.source_tracks import SourceTracks
from mocapstudio.reduction.task import Task

_SHARE_OF_A_COUNT = 0.85  # that the fit takes; real clips need about the rest for splits
_LIMIT = 0.998  # of the bounds; the rest is for players that work in float32
_OWN_ORDER_BIAS = 1.05  # by which another order must be better than a joint's own
_EDITS_KEPT_TO = 5e-4  # of the skeleton's span: about a millimetre for an adult


def fbx_keys(reduction: FittedKeys, centimetres: float, tick: Tick) -> tuple[Task, Animation]:
    """The task with the settings that FBX can meet, and keys as `euler_keys` makes them."""
    task, settings = reduction._task, reduction._task.settings
    is_straight = is_slerp(settings.choice) if settings.whole_poses else settings.track_curve == "linear"
    if not is_straight:
        mode = "poses" if settings.whole_poses else None
        task = replace(task, settings=replace(settings, mode=mode, curve="linear", method=None))
    fitting, mending, most = within(tick, 0, 0.6), within(tick, 0.6, 1), math.inf
    source, bounds, animation = task.source, task.promised, reduction.animation
    if task.tolerance is not None:
        if not is_straight:
            animation = reduce_task(task, fitting).animation
    else:
        most = settings.count or math.floor(parse_ratio(settings.ratio or 1) * possible_keys(task) + 1e-9)
        if reduction.keys > most:  # so they were edited by hand, and are themselves what must be played
            source, most = sample(animation), math.inf
            animation = replace(animation, tracks=playable_tracks(animation))
            tolerances = np.full(len(source.skeleton), _EDITS_KEPT_TO * (skeleton_span(source) or 1.0))
            bounds = Bounds(frozen(tolerances), math.radians(1))
        else:
            animation, bounds = _fewer(task, int(most), fitting)
    if settings.whole_poses:
        animation = _as_poses(source, animation)
    joints = tuple(replace(joint, limits=None) for joint in animation.skeleton.joints)  # FBX has none
    animation = replace(animation, skeleton=replace(animation.skeleton, joints=joints))
    mender = _Mender(Judge(source, bounds), animation, settings.whole_poses, centimetres, most)
    return task, mender.mended(mending)


def _as_poses(source: Clip, animation: Animation) -> Animation:
    """The source on the animation's key frames, as tracks of whole parts."""
    frames, rig = (
        np.unique([0, *(t for track in animation.tracks[:1] for t in track.times)]),
        SourceTracks(source),
    )
    tracks = []
    for node, slot in np.argwhere(rig.has_track).tolist():
        times, part = frames if rig.moves[node, slot] else frames[:1], PARTS[slot]
        values = rig.frames(node, slot)[times.astype(np.int64)]
        tracks.append(Track(source.skeleton.joints[node].id, part, times.astype(float), values, LINEAR[part]))
    return replace(animation, tracks=tuple(tracks))


def _fewer(task: Task, most: int, tick: Tick) -> tuple[Animation, Bounds]:
    """Keys that leave part of a count for splitting, and the bounds that splitting is to aim for."""

    def fitted(count: int) -> FittedKeys:
        settings = replace(task.settings, count=count, ratio=None)
        return reduce_task(replace(task, settings=settings), tick)

    try:
        found = fitted(max(int(most * _SHARE_OF_A_COUNT), 1))
    except UsageError:  # the clip needs more than that
        found = fitted(most)
    reached = max(found.position_max / task.report_scale, 1e-7 * (skeleton_span(task.source) or 1.0))
    tolerances = frozen(np.minimum(task.promised.tolerances, reached))
    return found.animation, replace(task.promised, tolerances=tolerances)


def _best_order(joint: Joint, track: Track) -> Order:
    """The one whose straight angles stay nearest to the arcs between the keys."""
    own = own_order(joint)
    if len(track.times) < 2:
        return own
    middles = splines.slerp(track.times, track.values[:, None], (track.times[1:] + track.times[:-1]) / 2)[
        :, 0
    ]

    def cost(order: Order) -> float:
        angles = euler_angles(order, track.values)
        halfway = turned(order, (angles[1:] + angles[:-1]) / 2)
        strays = quaternions.angle_between(halfway, middles)
        return float(strays.sum() + 1e-3) * (1 if order == own else _OWN_ORDER_BIAS)

    return min(permutations(ROTATIONS), key=cost)


class _Mender:
    """Holds the samples on which each track has a key. New keys lie on the fitted curves."""

    def __init__(
        self, judge: Judge, animation: Animation, whole_poses: bool, centimetres: float, most_keys: float
    ) -> None:
        self._judge, self._animation, self._centimetres = judge, animation, centimetres
        self._whole_poses, self._most_keys = whole_poses, most_keys
        skeleton, source = animation.skeleton, judge.source
        self._samples = all_samples(source.frame_count)
        # Whole poses are the capture's own.
        self._fitted: Playback = Resampled(source) if whole_poses else Sampler(animation)
        tracks = animation.tracks
        self._tracks = {(skeleton.index_of_id(t.joint), PARTS.index(Part(t.target))): t for t in tracks}
        self._keys = {
            slot: np.unique(np.rint(2 * t.times).astype(np.int64)) for slot, t in self._tracks.items()
        }
        self._orders = {joint.id: own_order(joint) for joint in skeleton.joints}
        for (node, slot), track in self._tracks.items():
            if slot == ROTATION:
                self._orders[track.joint] = _best_order(skeleton.joints[node], track)
        self._skeleton = euler_skeleton(skeleton, tracks, self._orders)
        self._rig = rig = SourceTracks(source)
        self._stored = {slot: self._euler(slot) for slot in self._tracks}
        budgets = Budgets(rig, judge.bounds)
        self._levers = {slot: float(np.max(budgets.lever(*slot))) for slot in self._tracks}
        room = Rounding(source, silent).room(judge.bounds) / allowance(self._samples)
        self._limits = np.minimum(room * (1 + 1e-6), _LIMIT)

    def _target(self, slot: tuple[int, int], samples: Ints) -> Floats:
        if not self._whole_poses:
            return curves.of_track(self._tracks[slot])(samples / 2)
        values = self._rig.samples(*slot)
        return values[np.minimum(samples, len(values) - 1)]

    def _euler(self, slot: tuple[int, int]) -> list[Track]:
        joint, part, keys = self._animation.skeleton.joints[slot[0]], PARTS[slot[1]], self._keys[slot]
        track = Track(joint.id, part, keys / 2, self._target(slot, keys), LINEAR[part])
        return euler_tracks(self._orders[joint.id], track, self._centimetres)

    def mended(self, tick: Tick) -> Animation:
        doubtful, rounds = self._samples, 0
        while True:
            tick(1 - 0.8 ** (rounds := rounds + 1))
            tracks = tuple(track for slot in sorted(self._stored) for track in self._stored[slot])
            keys = replace(self._animation, skeleton=self._skeleton, tracks=tracks)
            played = list(playbacks(keys).values())
            deviation = worst_of(self._judge.measure_each(played, only=doubtful))
            excess = deviation.ratios / self._limits[doubtful]
            # An angle that is out of bounds may be any joint's.
            nodes = np.where(deviation.angle_ratios > deviation.length_ratios, -1, deviation.most_strained)
            breached = excess > 1
            changed = self._split(played, doubtful[breached], nodes[breached], excess[breached])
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
                * (len(keys) > 1)
                * ~np.isin(samples, keys)
                for (node, slot), keys in self._keys.items()
            ],
            axis=1,
        )
        return blame.argmax(axis=1), blame.max(axis=1)

    def _split(self, played: list[Playback], samples: Ints, nodes: Ints, excess: Floats) -> Bools:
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
        spare = self._most_keys - self._count()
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

    def _count(self) -> int:
        counts = [len(keys) for keys in self._keys.values()]
        return max(counts) if self._whole_poses else sum(counts)

"""What each track must keep in place, and how much of the tolerance it may use in doing so.

A track answers for the nodes that it carries rigidly: down to, and including, the first joints that can
absorb its error by turning back to their true orientation. Those pass on only the error of their own
position. The share of the tolerance grows down the tree, so there is always a way to fit the tracks below.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.reduction.bounds import Bounds, all_samples
from mocapstudio.reduction.placing import ORIGIN, ROTATION, SCALE, TRANSLATION, followed_by
from mocapstudio.reduction.source_tracks import SourceTracks

_MOST_BALLS = 24  # past this many nodes, a whole subtree is bounded by one ball
# The next four were chosen by the keys kept on real clips, which change little over a wide range of each.
_SHARE_POWER = 0.4  # of a path's claims so far; errors add up more slowly than a sum, as children undo them
_LEVER_POWER = 0.25  # a track's claim grows as this power of the length that it swings
_ANGLE_SHARE = 0.8  # of the largest angle, that a joint may leave for the next to undo
# Tolerances by which a joint may swing a subtree whose own root will undo that.
_SWING_LEFT = {"linear": 4.5, "smooth": 4.5, "cubic": 3.0}


class Load(NamedTuple):
    """As in `track_errors.Problem`."""

    balls: Floats
    strictness: Floats
    twist_strictness: Floats


class Budgets:
    def __init__(self, rig: SourceTracks, bounds: Bounds, curve: str = "linear") -> None:
        self._rig, self._bounds, self._swing_left = rig, bounds, _SWING_LEFT[curve]
        self._radii = bounds.radii
        parents, nodes = rig.skeleton.parents, len(rig.skeleton)
        # In each node's subtree, `(nodes, samples or 1)`.
        self._tightest = bounds.tolerances_on(all_samples(rig.source.frame_count)).T.copy()
        self._reaches = bounds.radii.copy()  # of each subtree, in its node's frame
        self._absorber_below = np.zeros(nodes, dtype=bool)
        for node in reversed(range(nodes)):
            if (above := parents[node]) >= 0:
                reach = rig.longest_offsets[node] + rig.largest_scales[node] * self._reaches[node]
                self._reaches[above] = max(self._reaches[above], reach)
                self._tightest[above] = np.minimum(self._tightest[above], self._tightest[node])
                self._absorber_below[above] |= self._absorber_below[node] | rig.absorbs[node]
        # Each moving track has a claim on the tolerance, larger where it swings more.
        lever = (self._reaches / max(self._reaches.max(), 1e-300)) ** _LEVER_POWER
        claims = np.sqrt(rig.activity) * np.stack([np.ones(nodes), lever, lever], axis=1)
        self._claimed = np.cumsum(claims, axis=1)  # from the root to each track, itself included
        for node in range(nodes):
            if parents[node] >= 0:
                self._claimed[node] += self._claimed[parents[node], -1]
        self._all_claims = self._claimed[:, -1].copy()  # along the longest path through each node
        for node in reversed(range(nodes)):
            if (above := parents[node]) >= 0:
                self._all_claims[above] = max(self._all_claims[above], self._all_claims[node])

    def load(self, node: int, slot: int) -> Load:
        """What a track carries, in the frame just after it."""
        rig, claimed = self._rig, self._claimed[node, slot]
        balls: list[tuple[Floats, Floats, Floats]] = []
        leans_on = []
        pending = deque([(node, slot + 1, ORIGIN, np.ones(1))])
        while pending:
            at, next_slot, frame, scale = pending.popleft()
            if next_slot == TRANSLATION:
                frame = followed_by(frame, TRANSLATION, rig.samples(at, TRANSLATION))
            centre = frame[..., 3]
            share = (claimed / self._all_claims[at]) ** _SHARE_POWER if claimed else 1.0
            strictness = 1 / (share * self._tightest[at])
            if next_slot <= ROTATION and rig.absorbs[at]:
                balls.append((centre, 0 * scale, strictness))
                leans_on.append(at)
                continue
            if next_slot <= SCALE and rig.is_scaled[at]:
                scale = scale * np.abs(rig.samples(at, SCALE)).max(axis=1)
            children = rig.skeleton.children[at]
            if len(balls) + len(pending) + len(children) > _MOST_BALLS:
                balls.append((centre, scale * self._reaches[at], strictness))
                leans_on += [at] if self._absorber_below[at] else []
                continue
            balls.append((centre, scale * self._radii[at], strictness))
            if children:
                for later in range(max(next_slot, ROTATION), SCALE + 1):
                    if rig.has_track[at, later] or later == ROTATION:
                        frame = followed_by(frame, later, rig.samples(at, later))
                pending.extend((child, TRANSLATION, frame, scale) for child in children)
        if slot == ROTATION and len(balls) > 1 and not self._radii[node]:
            del balls[0]  # no turn moves the joint itself
        table = np.empty((max(max(len(centre), len(radius)) for centre, radius, _ in balls), len(balls), 4))
        for column, (centre, radius, _) in enumerate(balls):
            table[:, column, :3], table[:, column, 3] = centre, radius
        strictness = np.stack([ball[2] for ball in balls], axis=1)
        twist = self._twist_strictness(leans_on if slot == ROTATION else [])
        return Load(frozen(table), frozen(strictness), frozen(twist))

    def lever(self, node: int, slot: int = ROTATION) -> Floats:
        """The part of the bounds that a change of one takes here, with nothing below undoing it."""
        scales, above = self._rig.world_scales, self._rig.skeleton.parents[node]
        if slot == TRANSLATION:
            return (scales[above] if above >= 0 else 1.0) / self._tightest[node]
        return np.maximum(
            scales[node] * self._reaches[node] / self._tightest[node], 1 / self._bounds.max_angle
        )

    def _twist_strictness(self, absorbers: list[int]) -> Floats:
        """Undoing a parent's error turns a joint away from its source, and costs it keys."""
        if not absorbers:
            return np.zeros(self._tightest.shape[1])
        angle = self._bounds.max_angle
        by_angle = 1 / (2 * math.sin(_ANGLE_SHARE * angle / 2)) if angle < math.pi else 0.0
        by_reach = (self._reaches[absorbers, None] / self._tightest[absorbers]).max(axis=0) / self._swing_left
        return np.maximum(by_angle, by_reach)

"""The in-betweener: from key poses to the poses at any time between them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mocapstudio.learned import predicting
from mocapstudio.learned.bodies import Body, Singles, find_bodies
from mocapstudio.learned.bumps import BUMPS, END_SLOPES, bumps, seams
from mocapstudio.learned.cubic import CubicPoses, hinges_of
from mocapstudio.learned.fitting import fitted, freedoms_of
from mocapstudio.learned.windows import windows_of
from mocapstudio.maths import splines
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms

_LONGEST = 2.0  # seconds: over longer gaps the network fades out, and at twice this it has no say
_LARGEST = 1e25  # corrections are kept in single precision
_PULL = 1.0  # how much more the network's positions count than the cubic's joints


class _Correction(NamedTuple):
    nodes: Ints
    shapes: Singles  # (gaps, points, 3, BUMPS + 2): weights on the bumps and the seams
    doubt: Floats  # (keys, points)
    trust: float


def _shared(weights: Floats, arriving: Floats, leaving: Floats) -> Floats:
    """For each key, the weighted mean of what the gaps before and after it say."""
    weights = weights.reshape(-1, *[1] * (arriving.ndim - 1))
    sums, totals = (np.zeros((len(part) + 1, *part.shape[1:])) for part in (arriving, weights))
    for rows, values in ((slice(1, None), arriving), (slice(-1), leaving)):
        sums[rows] += weights * values
        totals[rows] += weights
    return sums / np.maximum(totals, 1e-300)


class Inbetweens:
    """The network runs here, once. `at` then poses any frames, whole or not, the same however it is asked.

    `wound` is the keys' coordinates, with the whole turns that hinges are meant to make; None without hinges.
    """

    gives_coordinates = False

    def __init__(
        self, weights: Mapping[str, Singles], times: Floats, poses: Clip, wound: Floats | None = None
    ) -> None:
        self._times, self._skeleton, self._frame_time = times, poses.skeleton, poses.frame_time
        self._cubic = CubicPoses(times, poses.transforms, poses.frame_time, hinges_of(poses.skeleton, wound))
        self._corrections: list[_Correction] = []
        self._trust = 1.0
        lengths = np.diff(times)
        self._say = np.clip(2 - lengths * poses.frame_time / _LONGEST, 0, 1) * (lengths > 1)
        if hinges := self._cubic.hinges:  # poses cannot show the network more than half a turn
            self._say *= np.abs(np.diff(hinges.degrees, axis=0)).max(axis=1, initial=0) < 180
        keys = predicting.Keys(times, poses, poses.positions(), self._cubic)
        if not (self._say.any() and 1 / _LARGEST < np.abs(keys.positions).max() < _LARGEST):
            return
        bodies = find_bodies(poses.skeleton.parents, keys.positions)
        self._corrections = [self._correction(weights, body, keys) for body in bodies]
        if bodies:
            self._trust = max(self._corrections, key=lambda each: len(each.nodes)).trust
            size = float(np.ptp(keys.positions[0], axis=0).max())
            self._freedoms = freedoms_of(times, poses.transforms, size)
            self._play = _shared(self._say * lengths**2, self._freedoms.play, self._freedoms.play)

    def _correction(self, weights: Mapping[str, Singles], body: Body, keys: predicting.Keys) -> _Correction:
        gaps, lengths = np.flatnonzero(self._say), np.diff(self._times)
        up = predicting.guess_up(weights, body, keys, gaps)
        trust = predicting.trust(weights, body, keys, gaps, up)
        said = predicting.predict(weights, body, keys, windows_of(self._times, gaps, 0, len(lengths)), up)
        shapes = np.zeros((len(lengths), len(body.nodes), 3, BUMPS + 2), np.float32)
        doubt = np.zeros(shapes.shape[:2])
        shapes[gaps, ..., :BUMPS] = said.bumps * (trust * self._say[gaps, None, None, None])
        doubt[gaps] = said.doubt

        # The gaps on either side of a key settle on one slope. The shorter knows it better.
        spans = lengths[:, None, None]
        leaving, arriving = (shapes[..., :BUMPS] @ slopes / spans for slopes in END_SLOPES)
        agreed = _shared(lengths**-2, arriving, leaving)
        shapes[..., BUMPS], shapes[..., BUMPS + 1] = (
            (agreed[:-1] - leaving) * spans,
            (agreed[1:] - arriving) * spans,
        )
        return _Correction(body.nodes, shapes, _shared(self._say * lengths**2, doubt, doubt), trust)

    def at(self, frames: Floats | Ints) -> Clip:
        times = np.asarray(frames, np.float64)
        poses = self._cubic(times, self._trust)
        if self._corrections:
            gap, u = splines.locate(self._times, times)
            for rows in in_chunks(np.flatnonzero((u > 0) & (u < 1)), len(self._skeleton)):
                some = Transforms._make(None if part is None else part[rows] for part in poses)
                poses.rotations[rows], poses.translations[rows], _ = self._corrected(some, gap[rows], u[rows])
        guide = None
        if hinges := self._cubic.hinges:  # which of its windings each is on
            guide = np.full((len(times), len(self._skeleton.columns)), np.nan)
            guide[:, hinges.columns] = self._cubic.degrees(times, self._trust)
        return Clip.from_transforms(self._skeleton, self._frame_time, poses, guide)

    def _corrected(self, poses: Transforms, gap: Ints, u: Floats) -> Transforms:
        def blended(logs: Floats) -> Floats:
            return np.exp(logs[gap] + u[:, None] * (logs[gap + 1] - logs[gap]))

        shifts, pulls = np.zeros(poses.translations.shape), np.zeros(poses.translations.shape[:2])
        amounts = np.concatenate([bumps(u), seams(u)], axis=1)
        for nodes, shapes, doubt, _ in self._corrections:
            shifts[:, nodes] = np.einsum("fpib,fb->fpi", shapes[gap], amounts)
            pulls[:, nodes] = _PULL / blended(doubt)
        return fitted(self._skeleton, poses, self._freedoms, blended(self._play), shifts, pulls)

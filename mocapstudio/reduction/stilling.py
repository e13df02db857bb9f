"""Finding the tracks that all but stand still."""

import bisect
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mocapstudio.interpolation.baking import LINEAR
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.reduction.bounds import Judge
from mocapstudio.reduction.budgets import Budgets
from mocapstudio.reduction.placing import PARTS
from mocapstudio.reduction.source_tracks import SourceTracks


def stilled(
    animation: Animation, rest: Mapping[Part, Floats], judge: Judge, share: float
) -> tuple[Animation, float]:
    """With as many tracks held at `rest`, or else at their first value, as this share of the bounds allows.

    Also gives the share that is taken.
    """
    budgets, skeleton = Budgets(SourceTracks(judge.source), judge.bounds), animation.skeleton
    offers: list[tuple[float, int, Track]] = []
    for number, track in enumerate(animation.tracks):
        node, part = skeleton.index_of_id(track.joint), Part(track.target)
        values = judge.source.transforms[list(Part).index(part)]
        if values is None:
            continue
        lever, last = float(budgets.lever(node, PARTS.index(part)).max()), 0.0
        for value in (values[0, node], rest[part][node])[len(track.times) == 1 :]:
            if part is Part.ROTATION:
                off = quaternions.angle_between(values[:, node], value).max()
            else:
                off = np.linalg.norm(values[:, node] - value, axis=1).max()
            if (last := max(last, off * lever)) <= share:
                offers.append(
                    (last, number, Track(track.joint, part, np.zeros(1), value[None], LINEAR[part]))
                )
    offers.sort(key=lambda offer: offer[0])

    def taking(count: int) -> tuple[Animation, float]:
        tracks = dict(enumerate(animation.tracks)) | {number: track for _, number, track in offers[:count]}
        made = replace(animation, tracks=tuple(tracks.values()))
        return made, float(judge.measure(Sampler(made)).ratios.max())

    if (whole := taking(len(offers)))[1] <= share or not offers:
        return whole
    return taking(bisect.bisect_right(range(1, len(offers)), share, key=lambda count: taking(count)[1]))

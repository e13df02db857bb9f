"""Filling a marker's gaps: from the markers that move with it, or else from its own path."""

import numpy as np

from mocapstudio.cleaning.glitches import polynomial_through
from mocapstudio.cleaning.revising import editable, revised
from mocapstudio.maths.arrays import Floats, Ints, runs_of
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import skeleton_span

_BRIEF = 0.09  # seconds: over which a marker's own path says more than its neighbours do
_LONGEST_CURVED = 0.8  # seconds: over a longer gap a cubic overshoots
_DONORS = 3, 4  # the fewest that fix a body, and the most that are used
_RIGID = 0.007  # of the figure's span: how much a donor's distance from the marker may vary
_FARTHEST = 0.25  # of that span
_THINNEST = 0.1  # of the donors' length, or they could roll about it
_FRAMES_SAMPLED, _FEWEST_SHARED = 400, 5


def without_gaps(clip: Clip) -> Clip:
    """A gap at either end stays unless other markers can carry the marker through it."""
    if (gaps := clip.gaps) is None:
        return clip
    positions, transforms, span = clip.translations, editable(clip), skeleton_span(clip)
    for marker in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)).tolist():
        path, companions = positions[:, marker], _companions(positions, marker, span)
        for run in runs_of(gaps[:, marker]):
            ends = [frame for frame in (run.start - 1, run.stop) if 0 <= frame < len(path)]
            seconds = (run.stop - run.start) * clip.frame_time
            donors = companions[~gaps[max(run.start - 1, 0) : run.stop + 1, companions].any(axis=0)]
            made = None
            if (seconds > _BRIEF or len(ends) < 2) and len(donors) >= _DONORS[0]:
                made = _carried(positions, marker, donors[: _DONORS[1]], ends, run)
            if made is None and len(ends) == 2:
                outer = [
                    f for f in (run.start - 2, run.stop + 1) if 0 <= f < len(path) and not gaps[f, marker]
                ]
                known = sorted(ends + outer) if seconds <= _LONGEST_CURVED else ends
                made = polynomial_through(known, path[known], run)
            if made is not None:
                transforms.translations[run, marker] = made
    return revised(clip, transforms)


def _companions(positions: Floats, marker: int, span: float) -> Ints:
    """The markers that keep their distance from this one, the best first."""
    seen = np.flatnonzero(~np.isnan(positions[:, marker, 0]))
    sample = positions[seen[:: -(-len(seen) // _FRAMES_SAMPLED)]]
    distances = np.linalg.norm(sample - sample[:, marker, None], axis=-1)
    others = np.flatnonzero((~np.isnan(distances)).sum(axis=0) >= _FEWEST_SHARED)
    others = others[others != marker]
    spread, usual = np.nanstd(distances[:, others], axis=0), np.nanmean(distances[:, others], axis=0)
    fits = (spread <= _RIGID * span) & (usual <= _FARTHEST * span)
    return others[fits][np.argsort((spread * usual)[fits], kind="stable")]


def _carried(positions: Floats, marker: int, donors: Ints, ends: list[int], run: slice) -> Floats | None:
    """Where the donors, as a rigid body, take the marker from each end of the gap; blended between those."""
    middles = (moving := positions[run][:, donors]).mean(axis=1)
    paths = []
    for end in ends:
        middle = (shape := positions[end, donors]).mean(axis=0)
        length, width, _ = np.linalg.svd(shape - middle, compute_uv=False)
        if width <= _THINNEST * length:
            return None
        # Kabsch's rotation, for rows.
        left, _, right = np.linalg.svd((shape - middle).T @ (moving - middles[:, None]))
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
        paths.append(middles + (positions[end, marker] - middle) @ (left @ right))
    share = np.linspace(0, 1, len(middles) + 2)[1:-1, None]
    return paths[0] + share * (paths[-1] - paths[0])

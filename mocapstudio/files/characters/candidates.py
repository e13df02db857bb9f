"""Sets of keys that each hold an animation's bounds.

In a short animation a list of key times costs as much as a dozen keys, so the fewest keys need not be the
fewest bytes, and several sets are offered.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.files.characters.source import Source, Target, target_of
from mocapstudio.interpolation.baking import CUBIC, playable_tracks
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths.arrays import frozen
from mocapstudio.model.animation import Part, Track
from mocapstudio.problems import MocapError, Tick, UsageError, within
from mocapstudio.reduction.reduce import reduce_task
from mocapstudio.reduction.result import count_keys
from mocapstudio.reduction.sharing import Prices, with_shared_times

_PRICES = {  # with meshopt and without
    True: Prices(105, 1.5, {Part.ROTATION: 3, Part.TRANSLATION: 3.5, Part.SCALE: 3.5}),
    False: Prices(105, 4, {Part.ROTATION: 8, Part.TRANSLATION: 12, Part.SCALE: 12}),
}
_ROUNDING_SHARES = {True: 0.12, False: 0.02}  # of the bounds, which a fit leaves
_FEW_KEYS = 0.12  # of the source's; a fit with fewer is beyond the reach of the other sets


class Candidate(NamedTuple):
    tracks: Sequence[Track]
    own: Collection[Target]  # the tracks that are the source's
    carried: Collection[Target]  # of those, the ones whose channels stay, bytes and all
    share: float  # of the bounds, that it leaves for rounding


def candidates(source: Source, compress: bool, tick: Tick) -> Iterator[Candidate]:
    settings, prices = source.task.settings, _PRICES[compress]
    share = 0.0 if source.task.tolerance is None else _ROUNDING_SHARES[compress]
    if source.task.tolerance is None or settings.whole_poses or settings.track_curve != "linear":
        yield _fitted(source, source.jumps, share, tick)  # these keys are asked for as they are
        return
    fitted = _fitted(source, source.jumps, share, within(tick, 0, 0.6))
    yield _shared(fitted, prices)
    if sum(len(track.times) for track in fitted.tracks) < _FEW_KEYS * count_keys(source.own):
        return
    rows = {target_of(t): len(t.times) * (3 if t.curve == CUBIC else 1) for t in source.own.tracks}
    dearer = {
        target_of(track)
        for track in fitted.tracks
        for keys, each in [(len(track.times), prices.values[Part(track.target)])]
        if keys > 1 and prices.times + keys * (prices.time + each) > each * rows[target_of(track)]
    }
    if dearer - source.jumps:
        yield _shared(_fitted(source, source.jumps | dearer, share, within(tick, 0.6, 0.8)), prices)
    yield _fitted(source, source.jumps, share, within(tick, 0.8, 1), "poses")
    yield _with_own(source, (), rows, 1.0)


def _fitted(
    source: Source, kept: Collection[Target], share: float, tick: Tick, mode: str | None = None
) -> Candidate:
    task, skeleton, left = source.task, source.own.skeleton, max(1 - share - source.share_taken, 0.25)
    promised = replace(
        task.promised,
        tolerances=frozen(task.promised.tolerances * left),
        max_angle=task.promised.max_angle * (left if task.promised.max_angle < np.pi else 1),
        planted_tolerance=task.promised.planted_tolerance * left,
    )
    task = replace(
        task,
        settings=replace(task.settings, mode=mode or task.settings.mode),
        source=sample(source.own),
        promised=promised,
        kept=frozenset((skeleton.index_of_id(node), part) for node, part in kept),
    )
    try:
        return _with_own(source, playable_tracks(reduce_task(task, tick).animation), kept, share)
    except MocapError as error:
        if isinstance(error, UsageError) or task.settings.method:
            raise
        return _with_own(source, (), set(map(target_of, source.own.tracks)), 1.0)  # too tight to fit


def _with_own(source: Source, fitted: Sequence[Track], kept: Collection[Target], share: float) -> Candidate:
    tracks, own = {target_of(track): track for track in fitted}, {target_of(t): t for t in source.own.tracks}
    tracks |= {target: track for target, track in own.items() if target in kept or len(track.times) == 1}
    moving = (target for target in kept if target in own and len(own[target].times) > 1)
    carried = {target for target in moving if target in source.jumps or own[target].curve == CUBIC}
    return Candidate([tracks[target] for target in own if target in tracks], kept, carried, share)


def _shared(candidate: Candidate, prices: Prices) -> Candidate:
    lines = [t for t in candidate.tracks if len(t.times) > 1 and target_of(t) not in candidate.carried]
    shared = {target_of(track): track for track in with_shared_times(lines, prices)}
    return candidate._replace(tracks=[shared.get(target_of(track), track) for track in candidate.tracks])

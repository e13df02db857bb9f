"""Letting tracks share their key times, where a list of times costs more than the keys that it would save."""

import heapq
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.model.animation import Part, Track

_MOST_AT_ONCE = 300  # tracks, since every pair of them is tried


class Prices(NamedTuple):
    """In bytes."""

    times: float  # for having a list of them at all
    time: float
    values: Mapping[Part, float]  # for one key


class _Group(NamedTuple):
    times: int  # a bit for each
    per_key: float
    members: tuple[int, ...]


def with_shared_times(tracks: Sequence[Track], prices: Prices) -> list[Track]:
    """The same linear curves. Tracks gain keys along them, pair by pair, for as long as that saves bytes."""
    shared = list(tracks)
    for first in range(0, len(tracks), _MOST_AT_ONCE):
        some = tracks[first : first + _MOST_AT_ONCE]
        every = np.unique(np.concatenate([track.times for track in some]))
        groups = [
            _Group(
                int.from_bytes(np.packbits(np.isin(every, track.times)).tobytes()),
                prices.values[Part(track.target)],
                (first + number,),
            )
            for number, track in enumerate(some)
        ]
        for group in _merged(groups, prices):
            times = np.unique(np.concatenate([tracks[member].times for member in group.members]))
            for member in group.members:
                shared[member] = replace(
                    tracks[member], times=times, values=curves.of_track(tracks[member])(times)
                )
    return shared


def _merged(groups: list[_Group], prices: Prices) -> list[_Group]:
    def cost(times: int, per_key: float) -> float:
        return prices.times + times.bit_count() * (prices.time + per_key)

    def offer(i: int, j: int) -> None:
        a, b = groups[i], groups[j]
        if (extra := cost(a.times | b.times, a.per_key + b.per_key) - cost(*a[:2]) - cost(*b[:2])) < 0:
            heapq.heappush(offers, (extra, i, j))

    offers: list[tuple[float, int, int]] = []
    left = set(range(len(groups)))
    for pair in itertools.combinations(range(len(groups)), 2):
        offer(*pair)
    while offers:
        _, i, j = heapq.heappop(offers)
        if i in left and j in left:
            a, b = groups[i], groups[j]
            groups.append(_Group(a.times | b.times, a.per_key + b.per_key, a.members + b.members))
            left -= {i, j}
            for other in left:
                offer(other, len(groups) - 1)
            left.add(len(groups) - 1)
    return [groups[index] for index in sorted(left)]

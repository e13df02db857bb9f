"""The frames on which each node's tracks must have a key with the source's own value."""

import numpy as np

from mocapstudio.maths.arrays import Bools, Ints
from mocapstudio.model.skeleton import Skeleton

_NARROW_MENDS = 6


class Pins:
    """The user's pins, and those added where a fit was out of bounds. A node's ancestors share its pins."""

    def __init__(self, skeleton: Skeleton, pinned: Bools) -> None:
        self._parents, self._everywhere = skeleton.parents, pinned.copy()
        self._by_node: dict[int, set[int]] = {}
        self._mends = 0

    def of(self, node: int) -> Bools:
        pinned = self._everywhere.copy()
        pinned[list(self._by_node.get(node, ()))] = True
        return pinned

    def mend(self, samples: Ints, nodes: Ints) -> bool:
        """Pins the frames of these samples, for the nodes at fault there. False if that changes nothing.

        Where that keeps failing, whole poses are pinned, on runs of frames that soon grow to the whole clip.
        """
        sides = np.stack([samples // 2, (samples + 1) // 2], axis=1)
        if self._everywhere[sides].all():
            return False
        self._mends += 1
        if self._mends > _NARROW_MENDS:
            reach = 4 ** (self._mends - _NARROW_MENDS - 1) - 1
            for before, after in sides:
                self._everywhere[max(before - reach, 0) : after + reach + 1] = True
            return True
        for frames, node in zip(sides.tolist(), nodes.tolist(), strict=True):
            if self._by_node.get(node, set()).issuperset(frames):  # so the fault lies elsewhere
                self._everywhere[frames] = True
            while node >= 0 and not self._by_node.setdefault(node, set()).issuperset(frames):
                self._by_node[node].update(frames)
                node = int(self._parents[node])
        return True

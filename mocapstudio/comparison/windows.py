"""Which frames of a clip a method is shown, and which are hidden from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation.keying import Keying
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.clip import Clip


class Windows(NamedTuple):
    """The same keys in each of some windows. `keys` and `hidden` count from a window's first frame."""

    firsts: range
    keys: Ints
    hidden: Ints

    @classmethod
    def of_keying(cls, keying: Keying) -> "Windows":
        """One window, which counts frames as the clip does."""
        return cls(range(1), keying.keys, keying.scored_frames)

    @property
    def frames(self) -> Ints:
        return np.arange(self.keys[0], self.keys[-1] + 1)

    @property
    def scored_count(self) -> int:
        return len(self.firsts) * len(self.hidden)

    @property
    def overlap(self) -> bool:
        """Whether a frame that is hidden in one window also belongs to the next."""
        return len(self.firsts) > 1 and bool(self.hidden[-1] >= self.firsts.step + self.keys[0])

    def cut(self, clip: Clip) -> Iterator[Clip]:
        return (clip.at(slice(first, first + self.keys[-1] + 1)) for first in self.firsts)

"""The bake: what has been simulated, kept so that any instant of it can be shown at once."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Motion
from mocapstudio.particles.emission import BATCH, births
from mocapstudio.particles.flight import ARC_WIDTH, Flight
from mocapstudio.particles.settings import Emitter, Forces
from mocapstudio.problems import UsageError, quoted

MOST_BYTES = 256 << 20
_OVERHEAD = 400  # bytes of Python objects around each array


class Particles(NamedTuple):
    """The live particles at one instant, in the file's unit and axes."""

    positions: Floats  # (particles, 3)
    velocities: Floats  # (particles, 3), a second
    ages: Floats  # as shares of their lifetimes, from 0 to 1
    emitters: Ints  # indices


class _Batch(NamedTuple):
    arcs: tuple[Floats, ...]  # for each emitter, the whole lives of the particles born in the batch
    size: int  # bytes


class _Kept(NamedTuple):
    first: int  # the number of the first batch
    batches: tuple[_Batch, ...] = ()
    size: int = 0


class Bake:
    """Times are seconds from the motion's frame 0. One thread may extend a bake while others read it.

    At `most_bytes` the oldest particles are dropped, so the baked range moves along. Extending to a time
    before the range simulates it again, with the same result.
    """

    def __init__(
        self, motion: Motion, emitters: Sequence[Emitter], forces: Forces, most_bytes: int = MOST_BYTES
    ) -> None:
        self.motion, self.emitters, self.forces = motion, tuple(emitters), forces
        if not motion.frame_count:
            raise UsageError("particles need motion, and this skeleton has no frames")
        forces.check()
        for emitter in self.emitters:
            emitter.check()
            try:
                if emitter.node is not None:
                    motion.skeleton.index(emitter.node)
            except UsageError as error:
                raise UsageError(f"{error}; attach the emitter {quoted(emitter.name)} elsewhere") from None
        self.duration = (motion.frame_count - 1) * motion.frame_time
        self._flights = [Flight(emitter, forces) for emitter in self.emitters]
        # How many batches before its own can hold particles that are alive at an instant.
        self._memory = math.ceil(max((emitter.lifetime for emitter in self.emitters), default=0) / BATCH)
        self._most_bytes, self._extending = most_bytes, threading.Lock()
        self._kept = _Kept(0)  # replaced whole, so that readers need no lock

    def suits(self, motion: Motion, emitters: Sequence[Emitter], forces: Forces) -> bool:
        """Whether this is the bake of those inputs. The motion must be the same object."""
        return motion is self.motion and tuple(emitters) == self.emitters and forces == self.forces

    @property
    def size(self) -> int:
        """Bytes in use."""
        return self._kept.size

    @property
    def baked(self) -> tuple[float, float] | None:
        """The first and last second that are baked, if any is."""
        whole = self._whole_batches(self._kept)
        return (whole.start * BATCH, min(whole.stop * BATCH, self.duration)) if whole else None

    def covers(self, seconds: float) -> bool:
        return self._batch_of(seconds) in self._whole_batches(self._kept)

    def at(self, seconds: float) -> Particles | None:
        """The live particles, or None where nothing is baked. It never simulates."""
        kept, batch = self._kept, self._batch_of(seconds)
        if batch not in self._whole_batches(kept):
            return None
        recent = kept.batches[max(batch - self._memory - kept.first, 0) : batch + 1 - kept.first]
        rows, owners = [np.empty((0, 7))], [np.empty(0, dtype=np.int64)]
        for index, flight in enumerate(self._flights):
            rows.append(np.concatenate([flight.at(born.arcs[index], seconds) for born in recent]))
            rows[-1][:, 6] /= self.emitters[index].lifetime
            owners.append(np.full(len(rows[-1]), index))
        table = np.concatenate(rows)
        return Particles(table[:, 0:3], table[:, 3:6], table[:, 6], np.concatenate(owners))

    def step_toward(self, seconds: float) -> bool:
        """Simulate one more quarter of a second, unless `seconds` is baked. Returns whether it now is."""
        with self._extending:
            if not self.covers(seconds):
                kept, wanted = self._kept, self._batch_of(seconds)
                if max(wanted - self._memory, 0) < kept.first:
                    kept = _Kept(max(wanted - self._memory, 0))
                self._kept = self._extended(kept)
            return self.covers(seconds)

    def extend_to(self, seconds: float) -> Particles:
        """Simulate as far as `seconds`, and give the particles there."""
        while (particles := self.at(seconds)) is None:
            self.step_toward(seconds)
        return particles

    def _batch_of(self, seconds: float) -> int:
        return math.floor(min(max(seconds, 0.0), self.duration) / BATCH)

    def _whole_batches(self, kept: _Kept) -> range:
        """The batches in whose time every live particle is kept."""
        return range(kept.first + self._memory if kept.first else 0, kept.first + len(kept.batches))

    def _extended(self, kept: _Kept) -> _Kept:
        needed = kept.batches[max(len(kept.batches) - self._memory, 0) :]
        batch = self._simulated(
            kept.first + len(kept.batches), self._most_bytes - sum(b.size for b in needed)
        )
        dropped, size = 0, kept.size + batch.size
        while size > self._most_bytes:
            dropped, size = dropped + 1, size - kept.batches[dropped].size
        return _Kept(kept.first + dropped, (*kept.batches[dropped:], batch), size)

    def _simulated(self, number: int, room: int) -> _Batch:
        found, size = [], _OVERHEAD * (len(self.emitters) + 1)
        newborn = births(self.motion, self.emitters, self.forces.seed, number)
        for flight, born in zip(self._flights, newborn, strict=True):
            if (arcs := flight.arcs(*born, most=(room - size) // (8 * ARC_WIDTH))) is None:
                raise UsageError(
                    f"the particles alive at one time need more than the bake's {self._most_bytes / 2**20:g} "
                    "MiB; lower the rate, the lifetime or the bounce"
                )
            found.append(arcs)
            size += arcs.nbytes
        return _Batch(tuple(found), size)

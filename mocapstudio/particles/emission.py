"""Where and how particles are born. Time is cut into batches, each with random numbers of its own."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Motion
from mocapstudio.particles.flight import STEP
from mocapstudio.particles.settings import Emitter

_STEPS = 30  # in a batch
BATCH = _STEPS * STEP  # seconds


def births(
    motion: Motion, emitters: Sequence[Emitter], seed: int, batch: int
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each emitter, the times, positions and velocities of the particles born in this batch."""
    steps = (batch * _STEPS + np.arange(_STEPS + 1)) * STEP
    matrices = poses_at(motion, steps / motion.frame_time).world_matrices()
    for index, emitter in enumerate(emitters):
        if emitter.node is None:
            frames = np.broadcast_to(np.eye(3, 4), (len(steps), 3, 4))
        else:
            frames = matrices[:, motion.skeleton.index(emitter.node)]
        first, after = (math.ceil(b * BATCH * emitter.rate) for b in (batch, batch + 1))
        times = np.arange(first, after) / (emitter.rate or 1.0)
        step = np.clip(steps.searchsorted(times, side="right") - 1, 0, _STEPS - 1)
        share = ((times - steps[step]) / STEP)[:, None]

        places, aims = frames @ (*emitter.offset, 1.0), frames[..., :3] @ _unit(np.array(emitter.direction))
        moves, turns = np.diff(places, axis=0)[step], np.diff(aims, axis=0)[step]
        chance = np.random.default_rng([seed, index, batch]).random((len(times), 3))
        speeds = emitter.speed * (1 - emitter.speed_variation * chance[:, 2:])
        thrown = speeds * _within_cone(_unit(aims[step] + share * turns), emitter.spread, chance)
        yield times, places[step] + share * moves, thrown + emitter.inherited_velocity * moves / STEP


def _unit(vectors: Floats) -> Floats:
    """A node that is scaled to nothing has no direction, and gives Y."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1.0), (0.0, 1.0, 0.0))


def _within_cone(aims: Floats, degrees: float, chance: Floats) -> Floats:
    """Directions spread evenly within `degrees` of their aims.

    Each is a point on the whole sphere, drawn toward its aim. That needs no frame about the aim, which
    would jump where the aim crosses its pole.
    """
    height, turn = 2 * chance[:, 0] - 1, 2 * np.pi * chance[:, 1]
    ring = np.sqrt(1 - height**2)
    anywhere = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])
    along = np.sum(anywhere * aims, axis=1, keepdims=True)
    cosine = np.clip(1 - (1 - along) * math.sin(math.radians(degrees) / 2) ** 2, -1.0, 1.0)
    return cosine * aims + np.sqrt(1 - cosine**2) * _unit(anywhere - along * aims)

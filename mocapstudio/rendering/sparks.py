"""From live particles to the rows that draw them."""

from collections.abc import Sequence

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.particles.bake import Particles
from mocapstudio.particles.settings import Emitter

_SHUTTER = 1 / 60  # seconds of travel that a streak shows


def spark_rows(particles: Particles, emitters: Sequence[Emitter], upright: Floats) -> Floats:
    """Rows for `Pane.sparks`. Each spark shrinks and fades with age, and its colour deepens."""
    looks = np.array([(*e.colour, e.size, e.lifetime) for e in emitters]).reshape(-1, 5)[particles.emitters]
    ages, rows = particles.ages, np.zeros((len(particles.ages), 12))
    exposure = np.minimum(ages * looks[:, 4], _SHUTTER)[:, None]  # no streak reaches back past its birth
    rows[:, 0:3] = particles.positions @ upright.T
    rows[:, 3] = looks[:, 3] / 2 * (1 - 0.45 * ages)
    rows[:, 4:7] = (particles.positions - exposure * particles.velocities) @ upright.T
    rows[:, 8:11] = looks[:, :3] * (1 - 0.7 * ages[:, None] * (1 - looks[:, :3]))
    rows[:, 11] = 1 - ages**2
    return rows

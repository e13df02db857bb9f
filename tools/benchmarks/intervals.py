"""How often evaluate's intervals hold the truth, and its tests find a difference that is not there.

The errors are synthetic. Each performer has a difficulty, and favours one of two methods in all five takes.
Over all performers neither method is better.
"""

import numpy as np

from mocapstudio.comparison.ranking import rank
from mocapstudio.comparison.significance import LEVEL

TRIALS, TAKES = 1000, 5

rng = np.random.default_rng(0)
print("performers  resampling  interval holds 0  false findings")
for performers in (5, 10, 30):
    groups, outcomes = np.repeat(np.arange(performers), TAKES), []
    for seed in range(TRIALS):
        difficulty = rng.lognormal(0, 0.5, (performers, 1))[groups]
        logs = rng.normal(0, 0.1, (performers, 2))[groups] + rng.normal(0, 0.1, (len(groups), 2))
        errors, weights = (difficulty * np.exp(logs))[:, None], np.ones((len(groups), 1))
        for units in (None, groups):
            found = next(s for s in rank("ab", errors, weights, seed, "a", units)[-1] if s.method == "b")
            low, high = found.difference_interval
            outcomes.append((low <= 0 <= high, found.p_holm <= LEVEL))
    shares = np.reshape(outcomes, (-1, 2, 2)).mean(0)
    for name, (held, false) in zip(("clips", "groups"), shares, strict=True):
        print(f"{performers:10}  {name:10}  {held:16.0%}  {false:14.1%}", flush=True)

"""Particles against their target: 10,000 alive, simulated at ten times real time or better."""

import sys
import time

import numpy as np

import mocapstudio
from mocapstudio.particles.bake import Bake
from mocapstudio.particles.settings import Emitter, Forces

LIVE, LIFETIME, SECONDS, TARGET = 10_000, 2.0, 20.0, 10.0


def main():
    walk = mocapstudio.load(mocapstudio.sample_path("walk"))
    frames = round(SECONDS / walk.frame_time) + 1
    clip = walk.at(np.arange(frames) % walk.frame_count)
    inputs = (
        clip,
        [Emitter("RightHand", rate=LIVE / LIFETIME, lifetime=LIFETIME)],
        Forces(wind=(60.0, 0.0, 0.0)),
    )
    Bake(*inputs).extend_to(1.0)  # compiles

    bake, began = Bake(*inputs), time.process_time()
    bake.extend_to(SECONDS)
    simulating, began = time.process_time() - began, time.process_time()
    counts = [len(bake.at(seconds).ages) for seconds in np.arange(LIFETIME, SECONDS, 1 / 30)]
    reading = (time.process_time() - began) / len(counts)

    pace = SECONDS / simulating
    print(f"{np.mean(counts):,.0f} live particles from the hand of the synthetic walk, for {SECONDS:g} s")
    print(f"simulated at {pace:.0f}× real time (target {TARGET:g}×): {'met' if pace >= TARGET else 'MISSED'}")
    print(f"and read at 30 fps too: {1 / (1 / pace + 30 * reading):.0f}× ({reading * 1e3:.2f} ms an instant)")
    print(f"the bake grows by {bake.size / SECONDS / 2**20:.1f} MiB a second")
    return int(pace < TARGET)


if __name__ == "__main__":
    sys.exit(main())

"""Compiles the kernels into the package, by rehearsing each job on a sample. The build runs this.

Kernels that are there and current are kept, so a second run takes a moment.
"""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import mocapstudio


def sample():
    return mocapstudio.load(mocapstudio.sample_path("cartwheel"))


def reading():
    sample().positions()


def reducing():
    mocapstudio.reduce(sample(), "1cm", unit="cm")


def comparing():
    mocapstudio.compare(sample(), "all", every=8, unit="cm")


def reducing_otherwise():
    mocapstudio.reduce(sample(), "1cm", unit="cm", curve="cubic")
    mocapstudio.reduce(sample(), "1cm", unit="cm", mode="poses")


def cleaning():
    mocapstudio.clean(mocapstudio.sample_path("walk"), lock_feet=True, unit="cm")


def writing():
    from mocapstudio.formats.number_rows import exact_rows

    clip = sample()
    exact_rows(clip.coordinates)
    long = np.tile(clip.coordinates, (10, 1))  # which has a kernel of its own
    mocapstudio.Clip.from_coordinates(clip.skeleton, clip.frame_time, long).positions()


def posing():
    mocapstudio.Figure().add_chain([(0, 0, 0), (0, 1, 0), (0, 2, 0)]).reach(1, (1, 1, 0))


def flying():
    from mocapstudio.particles.flight import Flight
    from mocapstudio.particles.settings import default_emitter, default_forces

    flight = Flight(default_emitter(None, 1.0), default_forces(1.0))
    flight.at(flight.arcs(np.zeros(1), np.ones((1, 3)), np.ones((1, 3)), most=1000), 0.1)


JOBS = reducing, comparing, reducing_otherwise, cleaning, writing, posing, flying  # the slowest first


def main():
    from numba.core.registry import cpu_target

    from mocapstudio.maths.kernel_cache import PRECOMPILED, Target
    from mocapstudio.maths.threads import core_count

    target = Target(*cpu_target.target_context.codegen().magic_tuple()).portable()
    PRECOMPILED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PRECOMPILED) as cache:
        os.environ.update(
            NUMBA_CACHE_DIR=cache, NUMBA_CPU_NAME=target.processor, NUMBA_CPU_FEATURES=target.features
        )
        with ProcessPoolExecutor(min(core_count(), len(JOBS)), get_context("spawn")) as pool:
            pool.submit(reading).result()  # alone, since every other job needs its kernels
            done = [pool.submit(job) for job in JOBS]
        for kernel in Path(cache).rglob("*.nbc"):
            kernel.replace(PRECOMPILED / kernel.name)
    for job in done:
        job.result()


if __name__ == "__main__":
    main()

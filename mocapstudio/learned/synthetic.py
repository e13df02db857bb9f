"""Synthetic motion for training, so that the network also meets what no performer does."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from mocapstudio.learned.takes import Take
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.coordinates import Transforms

FRAMES = 400  # of each synthetic take, at most


def log_uniform(rng: Generator, low: float, high: float, size: int | tuple[int, ...] = ()) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _keyframed(rng: Generator, values: Floats, times: Floats, style: int) -> Floats:
    """As an animator would join keys: straight, eased, or by a spline."""
    frames = np.arange(times[-1] + 1)
    if style == 0:
        return splines.linear(times, values, frames)
    slopes = (
        splines.natural_slopes(times, values)
        if style == 1
        else splines.cardinal_slopes(times, values, rng.choice([0.0, 0.0, 1.0]))
    )
    return splines.hermite(times, values, slopes, slopes, frames)


def _key_times(rng: Generator, frames: int, frame_time: float) -> Floats:
    steps = log_uniform(rng, 0.1, 0.7) / frame_time * log_uniform(rng, 0.6, 1.6, frames)
    times = np.cumsum(np.ceil(steps))
    return np.concatenate([[0.0], times[times < frames - 1], [frames - 1.0]])


def restyled(rng: Generator, take: Take) -> Take:
    """A stretch of a take as another source would give it: keyframed, filtered, or jittery."""
    stride = int(np.clip(round(1 / 60 / take.frame_time), 1, len(take.transforms.rotations) // 3))
    first = rng.integers(max(len(take.transforms.rotations) - stride * FRAMES, 0) + 1)
    rotations, translations, scales = (
        None if part is None else part[first : first + stride * FRAMES : stride].astype(np.float64)
        for part in take.transforms
    )
    assert rotations is not None and translations is not None
    parts, frame_time = [quaternions.sign_aligned(rotations), translations], take.frame_time * stride
    if (style := rng.integers(7)) < 3:
        times = _key_times(rng, len(rotations), frame_time)
        parts = [_keyframed(rng, part[times.astype(np.int64)], times, int(style)) for part in parts]
    elif style < 5:
        width = float(log_uniform(rng, 0.015, 0.1)) / frame_time
        parts = [gaussian_filter1d(part, width, axis=0, mode="nearest") for part in parts]
    else:
        width, turn = float(log_uniform(rng, 0.3, 3)), log_uniform(rng, 0.002, 0.03)
        bone = np.median(np.linalg.norm(translations, axis=-1))
        for part, size in zip(parts, (turn, 3 * turn * bone), strict=True):
            noise = gaussian_filter1d(rng.normal(size=part.shape), width, axis=0) * np.sqrt(width)
            part += size * noise * (np.ptp(part, axis=0).max(axis=-1, keepdims=True) > 1e-6)
    if rng.random() < 0.3:  # on the spot, as in a game's cycle
        roots = take.parents < 0
        parts[1][:, roots] = parts[1][:, roots] * np.abs(take.up)
    return Take(
        take.parents, Transforms(quaternions.normalised(parts[0]), parts[1], scales), frame_time, take.up
    )


def _signal(rng: Generator, shape: tuple[int, ...], style: int, beat: float, frame_time: float) -> Floats:
    """`(FRAMES, *shape)` values of about unit size."""
    if style < 3:
        times = _key_times(rng, FRAMES, frame_time)
        return _keyframed(rng, rng.normal(size=(len(times), *shape)), times, style)
    harmonics = np.arange(1.0, 1 + rng.integers(1, 4)).reshape(-1, *[1] * len(shape))
    rates = beat * (harmonics if style < 5 else log_uniform(rng, 0.4, 2, (len(harmonics), *shape)))
    seconds = np.arange(FRAMES).reshape(-1, 1, *[1] * len(shape)) * frame_time
    sizes = rng.normal(size=(len(harmonics), *shape)) / harmonics**2
    return (sizes * np.sin(2 * np.pi * (rates * seconds + rng.random(sizes.shape)))).sum(axis=1)


def invented(rng: Generator, count: int) -> list[Take]:
    """Takes of one random tree of limbs, which swing, spin and slide."""
    nodes = int(rng.integers(2, 30))
    parents = np.array([-1, *(n if rng.random() < 0.75 else rng.integers(n + 1) for n in range(nodes - 1))])
    takes, frame_time = [], 1 / 60
    for _ in range(count):
        style, beat = int(rng.integers(7)), float(log_uniform(rng, 0.2, 2.5))
        swings = log_uniform(rng, 0.05, 0.6) * log_uniform(rng, 0.2, 1.5, (nodes, 3))
        swings *= rng.random((nodes, 3)) < rng.uniform(0.3, 1)
        turns = swings * _signal(rng, (nodes, 3), style, beat, frame_time)
        rotations = quaternions.from_rotation_vectors(turns)
        seconds = np.arange(FRAMES)[:, None, None] * frame_time
        spins = rng.normal(size=(nodes, 3)) * beat * 2 * (rng.random((nodes, 1)) < 0.03)
        rotations = quaternions.multiply(quaternions.from_rotation_vectors(spins * seconds), rotations)
        offsets = rng.normal(size=(nodes, 3)) * log_uniform(rng, 0.3, 1.5, (nodes, 1))
        translations = np.tile(offsets + rng.normal(size=3), (FRAMES, 1, 1))
        if rng.random() < 0.7:
            translations[:, 0] = _signal(rng, (3,), style, beat, frame_time) * log_uniform(rng, 0.1, 3)
            translations[:, 0] += seconds[:, 0] * rng.normal(size=3) * 4 * rng.integers(2)
        takes.append(Take(parents, Transforms(rotations, translations, None), frame_time, np.zeros(3)))
    return takes

"""The fewest whole poses for slerp: a shortest path from the first frame to the last, over spans that fit.

A slerp span depends on its two keys alone, which is what makes the shortest path the best choice.
"""

import math
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, frozen_ints
from mocapstudio.maths.compiled import compiled
from mocapstudio.problems import Tick, within
from mocapstudio.reduction.bounds import Judge, next_pins, norm_factor

# Every span up to this many frames is tried. Longer ones end on a grid that widens with their length, and
# are tried only while spans half as long still get somewhere. So the time is linear in the clip's length.
LONGEST_EXACT_SPAN = 256
_GRID = 16  # ends tried each time the length doubles
_NODES_A_CALL = 2_000_000  # between reports of progress


class _Scene(NamedTuple):
    parents: Ints
    rotations: Floats
    translations: Floats
    scales: Floats  # with no frames if nothing is scaled
    truth: Floats  # (samples, nodes, 3, 1) positions, or (samples, nodes, 3, 4) transforms with a shell
    tolerances: Floats  # (samples or 1, nodes)
    curves: int  # 1 for slerp alone, and 2 for nlerp too
    shells: Floats  # times the root of the norm factor
    room: Floats
    sines: Floats  # (samples,): of half the angle allowed
    world: Floats  # (nodes, 3, 4), scratch


def slerp_keys(judge: Judge, room: Floats, pinned: Bools, with_nlerp: bool, tick: Tick) -> Ints:
    """Key frames, with the first, the last and the pinned ones among them."""
    source, bounds = judge.source, judge.bounds
    frames, nodes = source.frame_count, len(source.skeleton)
    if len(room) != 2 * frames - 1 or len(pinned) != frames or len(bounds.tolerances) != nodes:
        raise ValueError("the bounds do not match the clip")
    scene = _Scene(
        source.skeleton.parents,
        frozen(source.rotations),
        frozen(source.translations),
        frozen(np.empty((0, 0, 3)) if source.scales is None else source.scales),
        judge.true_world(within(tick, 0, 0.1)),
        bounds.tolerances_on(np.arange(len(room))),
        1 + with_nlerp,
        frozen(bounds.radii * math.sqrt(norm_factor(source))),
        frozen(room),
        bounds.half_angle_sines(room),
        np.empty((nodes, 3, 4)),
    )
    limits = frozen_ints(np.minimum(next_pins(pinned), frames - 1))
    spans, previous = np.full(frames, frames, np.int64), np.zeros(frames, np.int64)
    spans[0] = frame = 0
    while frame < frames - 1:
        tick(0.1 + 0.9 * frame / frames)
        frame = _extend_paths(scene, limits, frame, spans, previous)
    keys = [frames - 1]
    while keys[-1]:
        keys.append(int(previous[keys[-1]]))
    return frozen_ints(keys[::-1])


@compiled
def _extend_paths(scene: _Scene, limits: Ints, first: int, spans: Ints, previous: Ints) -> int:
    """Tries the spans from `first` and later frames for a while, and returns the frame to go on from."""
    work, begin = 0, first
    while begin < len(spans) - 1 and work < _NODES_A_CALL:
        end, step, reach = limits[begin + 1], 1, LONGEST_EXACT_SPAN
        limit, next_end, culprit, farthest = end, begin + 1, 0, begin
        # The span to the limit comes first: once the limit is reached, no longer path matters.
        while spans[begin] + 1 < spans[limit]:
            if spans[begin] + 1 < spans[end]:
                fits, gap = True, 2 * (end - begin)
                # Most spans fail, and do so where the last one did or in their middle.
                for attempt in range(-1, scene.curves * gap if gap > 2 else -1):
                    turn = attempt - gap if attempt >= gap else attempt
                    offset = turn if turn > 0 else culprit if turn < 0 and 0 < culprit < gap else gap // 2
                    passed = _nodes_in_bounds(scene, begin, end, 2 * begin + offset, attempt < gap)
                    work += passed + 1
                    if passed < len(scene.parents):
                        fits, culprit = False, offset
                        break
                if fits:
                    spans[end], previous[end] = spans[begin] + 1, begin
            if end < limit and spans[end] <= spans[begin] + 1:
                farthest = end
            length = next_end - begin
            if next_end >= limit or (length > LONGEST_EXACT_SPAN and length > 2 * (farthest - begin)):
                break
            end = next_end
            if end - begin >= reach:
                step, reach = reach // _GRID, 2 * reach
            next_end = (end // step + 1) * step
        begin += 1
    return begin


@compiled
def _nodes_in_bounds(scene: _Scene, begin: int, end: int, sample: int, slerps: bool) -> int:
    """How many nodes pass, in order, at one sample of the span between two frames."""
    parents, rotations, translations, scales, truth, tolerances, _, shells, room, sines, world = scene
    u = (sample - 2 * begin) / (2 * (end - begin))
    for node in range(len(parents)):
        parent, distance = parents[node], 0.0
        for row in range(3):
            position = 0.0 if parent < 0 else world[parent, row, 3]
            for axis in range(3):
                offset = translations[begin, node, axis] * (1 - u) + translations[end, node, axis] * u
                position += offset * (1.0 * (row == axis) if parent < 0 else world[parent, row, axis])
            world[node, row, 3] = position
            distance += (position - truth[sample, node, row, -1]) ** 2
        spare = tolerances[sample if len(tolerances) > 1 else 0, node] * room[sample] - math.sqrt(distance)
        if not spare >= 0:
            return node

        cosine = 0.0
        for c in range(4):
            cosine += rotations[begin, node, c] * rotations[end, node, c]
        if abs(cosine) < 1e-4:  # half a turn, which a player may take either way once it is rounded
            return node
        left, right = 1 - u, u
        if slerps and abs(cosine) < 1 - 1e-12:
            arc = math.acos(abs(cosine))
            left, right = math.sin(left * arc), math.sin(right * arc)
        right = -right if cosine < 0 else right
        x = left * rotations[begin, node, 0] + right * rotations[end, node, 0]
        y = left * rotations[begin, node, 1] + right * rotations[end, node, 1]
        z = left * rotations[begin, node, 2] + right * rotations[end, node, 2]
        w = left * rotations[begin, node, 3] + right * rotations[end, node, 3]
        s, frame = 2 / (x * x + y * y + z * z + w * w), sample // 2
        cosine = x * rotations[frame, node, 0] + y * rotations[frame, node, 1]
        cosine += z * rotations[frame, node, 2] + w * rotations[frame, node, 3]
        if not sample & 1 and 1 - cosine * cosine * s / 2 > sines[sample] * sines[sample]:
            return node

        stretch = 0.0
        for row in range(3):
            a, b, d = 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2)
            if parent >= 0:
                a, b, d = world[parent, row, 0], world[parent, row, 1], world[parent, row, 2]
            # A row times a rotation is that row, turned by the inverse.
            cx, cy, cz = b * z - d * y, d * x - a * z, a * y - b * x
            world[node, row, 0] = a + s * (w * cx + cy * z - cz * y)
            world[node, row, 1] = b + s * (w * cy + cz * x - cx * z)
            world[node, row, 2] = d + s * (w * cz + cx * y - cy * x)
            for axis in range(3):
                if len(scales):
                    world[node, row, axis] *= (
                        scales[begin, node, axis] * (1 - u) + scales[end, node, axis] * u
                    )
                if shells[node]:
                    stretch += (world[node, row, axis] - truth[sample, node, row, axis]) ** 2
        if shells[node] * math.sqrt(stretch) > spare:
            return node
    return len(parents)

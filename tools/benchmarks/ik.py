"""Inverse kinematics against its targets: the time of a drag step, and the share of targets met."""

import sys
import time
from itertools import pairwise, product

import numpy as np

from mocapstudio.rig.figure import Figure
from tests.rig.figures import KINDS, planar_chain, random_pose, with_random_chain

LINKS, CHAINS, TARGETS, DRAG_STEPS = 10, 20, 50, 60
TOLERANCE = 1e-3  # of the chain's length
MOST_MS, LEAST_MET = 4.0, 99.0
TIP = f"link{LINKS - 1}"


def timed_reach(figure, target, times):
    began = time.thread_time()
    figure = figure.reach(TIP, target)
    times.append(1000 * (time.thread_time() - began))
    return figure


def measure(kind):
    """Misses and times for targets of random poses, and times for drags from the tip to far out of reach."""
    rng = np.random.default_rng(KINDS.index(kind))
    misses, jumps, drags = [], [], []
    for _ in range(CHAINS):
        rest = with_random_chain(Figure(), rng, kind, LINKS)
        length = sum(rest.length(link.id) for link in rest.links)
        figure = rest.reach(TIP, (0, 0, 0))  # compiles, and fills the caches
        for number in range(TARGETS):
            target = random_pose(rest, rng).position(TIP)
            figure = timed_reach(random_pose(rest, rng) if number % 2 else rest, target, jumps)
            misses.append(np.linalg.norm(figure.position(TIP) - target) / length)
        away = rng.normal(size=3)
        for target in np.linspace(
            figure.position(TIP), 1.5 * length * away / np.linalg.norm(away), DRAG_STEPS
        ):
            figure = timed_reach(figure, target, drags)
    return np.array(misses), jumps, drags


def measure_following(kind, links):
    """Each step's miss and its joints' largest move, as the tip is led from point to point."""
    rng, misses, moves = np.random.default_rng(links), [], []
    for _ in range(8):
        if kind == "planar":
            figure = planar_chain([(-rng.uniform(30, 170), rng.uniform(30, 170)) for _ in range(links)])
        else:
            figure = with_random_chain(Figure(), rng, kind, links)
        tip, length = f"link{links - 1}", sum(figure.length(link.id) for link in figure.links)
        corners = [figure.position(tip), *(random_pose(figure, rng).position(tip) for _ in range(5))]
        for start, end in pairwise(corners):
            for target in np.linspace(start, end, 2 + int(np.linalg.norm(end - start) / length / 0.02)):
                before, figure = figure, figure.reach(tip, target)
                misses.append(np.linalg.norm(figure.position(tip) - target) / length)
                moves.append(
                    np.linalg.norm((figure.matrices - before.matrices)[..., 3], axis=1).max() / length
                )
    return np.array(misses), np.array(moves)


def main():
    print(
        f"{LINKS} links with limits; {CHAINS * TARGETS} targets and {CHAINS * DRAG_STEPS} drag steps a kind."
    )
    print(
        f"Targets: {LEAST_MET:g}% met to {TOLERANCE:.1%} of the length; 99% of steps within {MOST_MS:g} ms.\n"
    )
    print(
        f"{'joints':<10}{'met':>8}{'jump ms: median':>18}{'99%':>7}"
        f"{'drag ms: median':>18}{'99%':>7}{'most':>7}"
    )
    passed = True
    for kind in KINDS:
        misses, jumps, drags = measure(kind)
        met = 100 * np.mean(misses <= TOLERANCE)
        jump, drag = np.percentile(jumps, [50, 99]), np.percentile(drags, [50, 99, 100])
        is_good = met >= LEAST_MET and max(jump[1], drag[1]) <= MOST_MS
        passed &= is_good
        times = f"{jump[0]:>18.2f}{jump[1]:>7.2f}{drag[0]:>18.2f}{drag[1]:>7.2f}{drag[2]:>7.2f}"
        print(f"{kind:<10}{met:>7.1f}%{times}{'' if is_good else '  MISSED'}")
    print("\nSmooth drags, in steps of 2% of the length, between the tips of random poses. In chain lengths:")
    print(f"{'joints':<10}{'links':>6}{'mean miss':>11}{'worst miss':>12}{'largest move':>14}")
    for kind, links in product(("ball", "revolute", "planar"), (3, 5)):
        misses, moves = measure_following(kind, links)
        print(f"{kind:<10}{links:>6}{misses.mean():>11.3f}{misses.max():>12.2f}{moves.max():>14.2f}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

"""Sharing a kernel's work among the processor's cores.

The threads end with the call, so there is no pool to share between callers or to lose in a fork.
"""

import contextvars
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # past this, memory is the limit


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _cores() -> int:
    return min(core_count(), _MOST_THREADS)


def shares(count: int, least: int) -> list[slice]:
    """Slices that cover `count` items: one a core, or as many as can have `least` items each."""
    parts = max(min(count // max(least, 1), _cores()), 1)
    return [slice(*ends) for ends in itertools.pairwise(count * n // parts for n in range(parts + 1))]


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], trial: Item) -> list[Result]:
    """`work` on each item, each in a thread.

    `trial` is an empty item. It runs first and here, where a notice of compiling is heard.
    """
    if len(items) < 2:
        return [work(item) for item in items]
    work(trial)
    with ThreadPoolExecutor(len(items) - 1) as pool:
        others = pool.map(work, items[1:])
        return [work(items[0]), *others]


def worked_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`work` on each item in order, with a few under way while the caller uses one.

    `items` is drawn on in this thread alone. The first is worked on here too, for the notice of compiling.
    """
    items = iter(items)
    yield from map(work, itertools.islice(items, 1))
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores := _cores()) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def down_trees(work: Callable[[Item], list[Item]], roots: Sequence[Item]) -> Iterator[None]:
    """`work` on each root, and on the children that it returns, with a yield after each.

    Branches run side by side, and depth first, so that few are held in memory.
    """
    pending, running = list(roots), set[Future[list[Item]]]()
    with ThreadPoolExecutor(cores := _cores()) as pool:
        while pending or running:
            while pending and len(running) < cores:
                running.add(pool.submit(contextvars.copy_context().run, work, pending.pop()))
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                pending += future.result()
                yield

"""Running tasks side by side: in this process, on its threads, or in others. `cluster` has one more way."""

import contextvars
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers(Protocol):
    shares_files: bool

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result | None]]:
        """Each task with its result, as they finish; None if it kills whatever process takes it on.

        Only a few tasks are drawn ahead of their results, so memory does not grow with their number.
        """
        ...

    def close(self) -> None: ...


def can_fork() -> bool:
    """A fork starts at once, with everything imported, but is safe only with no other thread running."""
    return sys.platform == "linux" and threading.active_count() == 1


def can_spawn() -> bool:
    """A new process imports the main script, so one that is not ours would run again from its top."""
    script = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "mocapstudio")
    return script.stem in ("mocapstudio", "mocapstudio-script", "__main__")


class ThisProcess:
    shares_files = True

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result | None]]:
        return ((task, function(task)) for task in tasks)

    def close(self) -> None:
        pass


class Threads:
    """For work whose heavy loops release the GIL. They share one copy of the compiled code."""

    shares_files = True

    def __init__(self, count: int) -> None:
        self._count, self._pool = count, ThreadPoolExecutor(count)

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result | None]]:
        waiting, running = iter(tasks), dict[Future[Result], Task]()
        while True:
            for task in islice(waiting, 2 * self._count - len(running)):
                running[self._pool.submit(contextvars.copy_context().run, function, task)] = task
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            yield from ((running.pop(future), future.result()) for future in done)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Processes:
    """`may_fork` says that no foreign code, such as a plugin's GPU library, has been loaded."""

    shares_files = True

    def __init__(self, count: int, may_fork: bool) -> None:
        self._count = min(count, 61) if sys.platform == "win32" else count
        self._may_fork = may_fork
        self._pool: ProcessPoolExecutor | None = None

    def _submit(self, function: Callable[[Task], Result], task: Task) -> "Future[Result]":
        if self._pool is None:
            start = "fork" if self._may_fork and can_fork() else "spawn"
            self._pool = ProcessPoolExecutor(self._count, multiprocessing.get_context(start), _serve)
        try:
            return self._pool.submit(function, task)
        except BrokenProcessPool as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result | None]]:
        waiting, running = iter(tasks), dict[Future[Result], Task]()
        while True:
            for task in islice(waiting, 2 * self._count - len(running)):
                running[self._submit(function, task)] = task
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            if not any(map(_is_broken, done)):
                yield from ((running.pop(future), future.result()) for future in done)
                continue
            # One death fails every task in the pool. Run alone, each shows whether it was the cause.
            wait(running)
            self.close()
            while running:
                future, task = running.popitem()
                if _is_broken(future) and _is_broken(future := self._submit(function, task)):
                    self.close()
                    yield task, None
                else:
                    yield task, future.result()

    def close(self) -> None:
        """Ends the processes at once, even in the middle of a task."""
        if self._pool is not None:
            for process in list((self._pool._processes or {}).values()):
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _is_broken(future: "Future[Any]") -> bool:
    return isinstance(future.exception(), BrokenProcessPool)


def _serve() -> None:
    """Leaves Ctrl-C and standard output to the parent, and never outlives it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    parent = multiprocessing.parent_process()

    def follow_parent() -> None:
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()

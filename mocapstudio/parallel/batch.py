"""One job on many files, wherever it runs. A failure on one file stops no other."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from mocapstudio.document.capture import Reading
from mocapstudio.formats.files import located
from mocapstudio.maths.threads import core_count
from mocapstudio.parallel.cluster import Cluster
from mocapstudio.parallel.transfer import InputFile, MethodBundle, WorkerError
from mocapstudio.parallel.workers import Processes, ThisProcess, Threads, Workers, can_fork, can_spawn
from mocapstudio.problems import Level, MocapError, UsageError, notice, reporting_to

Task = TypeVar("Task")
Result = TypeVar("Result")

_CRASHED = "the process that worked on it died, as from a crash in a plugin or a lack of memory"
_MOST_THREADS = 8  # unless asked: more would mostly queue for the GIL, each with a clip in memory


@dataclass
class Outcome(Generic[Result]):
    """What came of one file: a result or an error. Neither that nor the messages name the file."""

    result: Result | None = None
    error: str | None = None
    messages: list[tuple[Level, str]] = field(default_factory=list)


def workers_for(
    tasks: int, jobs: int | None, scheduler: str | None, bundle: MethodBundle, releases_gil: bool = False
) -> contextlib.closing[Workers]:
    workers: Workers
    if jobs is not None and jobs < 1:
        raise UsageError(f"--jobs is 1 or more, not {jobs}")
    count, may_fork = min(jobs or core_count(), tasks), not bundle.has_plugins
    if scheduler is not None:
        workers = Cluster(scheduler, bundle.files_named)
    elif count <= 1 or bundle.functions:  # another process could not import those
        workers = ThisProcess()
    elif releases_gil or not ((may_fork and can_fork()) or can_spawn()):
        workers = Threads(count if jobs else min(count, _MOST_THREADS))
    else:
        workers = Processes(count, may_fork)
    return contextlib.closing(workers)


def run_each(
    workers: Workers,
    work: Callable[[Task, Path], Result],
    tasks: Sequence[tuple[Task, Path]],
    reading: Reading,
    tick: Callable[[float], None],
    packed: Callable[[Task], Task] = lambda task: task,
) -> Iterator[tuple[Task, Outcome[Result]]]:
    """`work(task, file)` for each pair, as they finish. The file travels to a worker that cannot see it.

    Such a worker gets `packed(task)`, which may take further files along.
    """
    sizes = [1 + _size(file) for _, file in tasks]
    unread: list[tuple[int, Outcome[Result]]] = []

    def orders() -> Iterator[_Order]:
        # The longest first, so that the last to finish is short.
        for number in sorted(range(len(tasks)), key=lambda number: -sizes[number]):
            task, file = tasks[number]
            try:
                if workers.shares_files:
                    yield _Order(number, work, task, InputFile(file))
                else:
                    yield _Order(number, work, packed(task), InputFile.packed(file, reading))
            except MocapError as error:
                unread.append((number, Outcome(error=bare(str(error), file))))

    total, done = sum(sizes), 0
    for order, outcome in workers.run(_attempt, orders()):
        yield tasks[order.number][0], outcome or Outcome(error=_CRASHED)
        tick((done := done + sizes[order.number]) / total)
    yield from ((tasks[number][0], outcome) for number, outcome in unread)


def bare(message: str, file: Path) -> str:
    """`message` without the name of the file in front."""
    return message.removeprefix(located(file, None, "")[:-2]).lstrip(":, ")


def about(file: Path, message: str) -> str:
    """The reverse of `bare`."""
    return located(file, None, "")[:-2] + (", " if message.startswith("line ") else ": ") + message


def _size(file: Path) -> int:
    with contextlib.suppress(OSError, ValueError):
        return file.stat().st_size
    return 0


@dataclass(frozen=True)
class _Order:
    number: int
    work: Callable[[Any, Path], Any]
    task: Any
    file: InputFile


def _attempt(order: _Order) -> Outcome[Any]:
    return attempt(partial(order.work, order.task), order.file)


def attempt(work: Callable[[Path], Result], file: InputFile) -> Outcome[Result]:
    outcome, outside = Outcome[Result](), contextvars.copy_context()
    with file.opened() as path:

        def listen(level: Level, message: str) -> None:
            if message.startswith("compiling"):  # why a first run pauses is no news later
                outside.run(notice, message)
            else:
                outcome.messages.append((level, bare(message, path)))

        with reporting_to(listen):
            try:
                outcome.result = work(path)
            except WorkerError:
                raise
            except MocapError as error:
                outcome.error = bare(str(error), path)
            except MemoryError:
                outcome.error = "there is not enough memory for this file"
            except Exception as error:  # a fault of ours on one file is no reason to lose the others
                outcome.error = f"the job failed unexpectedly ({type(error).__name__}: {error})"
    return outcome

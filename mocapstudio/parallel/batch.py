"""One job on many files: finding them, naming their outputs, and running them side by side."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from mocapstudio.formats.files import located
from mocapstudio.problems import Level, MocapError, reporting_to, warn
from mocapstudio.reduction.progress import Tick

Result = TypeVar("Result")

_MOST_THREADS = 8  # unless asked: more would mostly queue for the GIL, each with a clip in memory


@dataclass
class Outcome(Generic[Result]):
    """What came of one file: a result or an error. Its messages name the file."""

    file: Path
    result: Result | None = None
    error: str | None = None
    messages: list[tuple[Level, str]] = field(default_factory=list)


def find_clips(inputs: Sequence[Path], output_folder: Path | None = None) -> dict[Path, Path]:
    """Each file once, with its place under the folder it was found in. Folders give all their BVH files."""
    found: dict[str, tuple[Path, Path]] = {}
    empty = []
    for given in inputs:
        is_folder = os.path.isdir(given)  # noqa: PTH112 - unlike pathlib's, this never raises
        files = list(_bvh_files(given, output_folder)) if is_folder else [given]
        if not files:
            empty.append(located(given, None, "this folder holds no .bvh file"))
        for file in files:
            place = file.relative_to(given) if is_folder else Path(file.name)
            found.setdefault(os.path.realpath(file), (file, place))
    if not found:
        raise MocapError(empty[0])
    for message in empty:
        warn(message)
    return dict(found.values())


def _bvh_files(folder: Path, output_folder: Path | None) -> Iterator[Path]:
    skipped = output_folder and os.path.realpath(output_folder)  # an earlier run's results are no input

    def tell(error: OSError) -> None:
        warn(located(error.filename, None, f"the folder cannot be read, so it is left out: {error.strerror}"))

    for parent, folders, names in os.walk(folder, onerror=tell):
        visible = (name for name in folders if not name.startswith("."))
        folders[:] = sorted(name for name in visible if os.path.realpath(Path(parent, name)) != skipped)
        for name in sorted(names):
            if name.lower().endswith(".bvh") and not name.startswith("."):
                yield Path(parent, name)


def name_outputs(places: dict[Path, Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """An output in `folder` for each file. Names that would clash, even on a case-blind disk, get numbers."""
    stems = {file: str(place.parent / place.stem) for file, place in places.items()}
    wanted, taken, outputs = {stem.casefold() for stem in stems.values()}, set(), {}
    for file, stem in stems.items():
        name, number = stem, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in wanted):
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        outputs[file] = folder / (name + suffix)
    return outputs


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise MocapError(located(folder, None, "this is a file, and the outputs need a folder")) from None
    except OSError as error:
        raise MocapError(located(folder, None, f"the folder cannot be made: {error.strerror}")) from None


class _Cancelled(BaseException):
    pass


def run_each(
    files: Sequence[Path], job: Callable[[Path, Tick], Result], progress: Tick, threads: int | None = None
) -> Iterator[Outcome[Result]]:
    """Runs `job` on a thread for each core, and yields the outcomes in order. A failure stops no other file.

    Threads are enough because the heavy loops release the GIL, and they share one copy of the compiled code.
    """
    cancelled, done = threading.Event(), dict.fromkeys(files, 0.0)

    def run(file: Path) -> Outcome[Result]:
        outcome: Outcome[Result] = Outcome(file)

        def named(message: str) -> str:
            return (
                message if message.startswith(located(file, None, "")[:-2]) else located(file, None, message)
            )

        def tick(part: float) -> None:
            if cancelled.is_set():
                raise _Cancelled
            done[file] = part
            progress(sum(done.values()) / len(done))

        try:
            with reporting_to(lambda level, message: outcome.messages.append((level, named(message)))):
                outcome.result = job(file, tick)
        except MocapError as error:
            outcome.error = named(str(error))
        except MemoryError:
            outcome.error = named("there is not enough memory for this file")
        except Exception as error:  # a fault of ours on one file is no reason to lose the others
            outcome.error = named(f"the job failed unexpectedly ({type(error).__name__}: {error})")
        tick(1.0)
        return outcome

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(threads or min(cores, _MOST_THREADS))
    try:
        yield from pool.map(run, files)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)

"""A verb on many files or a folder. A file that fails stops no other."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.folders import find_clips, is_folder
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.table import format_of
from mocapstudio.parallel.batch import Outcome, about, run_each, workers_for
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.problems import Tick, UsageError, one_of, printable, quoted, silent, tell
from mocapstudio.verbs.arguments import listed
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, repr=False)
class Batch(Result):
    """What a verb gives for many files. Its table has a row for each, and `results` has each one's own."""

    _outcomes: Mapping[Path, Outcome[Result]]

    @property
    def results(self) -> dict[Path, Result]:
        return {file: outcome.result for file, outcome in self._outcomes.items() if outcome.result}

    @property
    def failed(self) -> int:
        return len(self._outcomes) - len(self.results)

    def _each(self, part: Callable[[Result], Row]) -> Iterator[Row]:
        for file, outcome in self._outcomes.items():
            yield {"file": str(file)} | (part(outcome.result) if outcome.result else {"error": outcome.error})

    def to_dict(self) -> dict[str, Any]:
        return {"files": list(self._each(lambda result: result.to_dict())), "failed": self.failed}

    def __iter__(self) -> Iterator[Row]:
        return self._each(lambda result: result._in_a_row())

    def _shown(self) -> Iterator["str | Table"]:
        rows = [{"file": printable(str(file))} | result._in_words() for file, result in self.results.items()]
        if rows and len(rows[0]) == 1:
            yield from (line for result in self.results.values() for line in result._shown())
        elif rows:
            table = table_of(*rows[0], text=(0, len(rows[0]) - 1))
            for row in rows:
                table.add_row(*row.values())
            yield table


def is_batch(given: object) -> bool:
    """Whether `given` is several files or a folder, and not one clip."""
    return len(files := listed(given)) != 1 or is_folder(files[0])


def batch_files(given: object, reading: Reading, folder: Path | None) -> dict[Path, Path]:
    """Each file, with its place under the folder that it was found in. The outputs go into `folder`."""
    if not (files := listed(given)) or not all(isinstance(each, str | os.PathLike) for each in files):
        raise UsageError("a batch is of files or folders; give loaded clips one at a time")
    return find_clips([Path(each) for each in files], reading, folder)


def destination(
    output: PathLike | None, format: str | None, suffixes: Collection[str], default: str, many: bool
) -> tuple[Path | None, str]:
    """The folder that `output` names, if it names one, and the suffix of what is written."""
    suffix = f".{format.lower().lstrip('.')}" if format else default
    if suffix not in suffixes:
        raise UsageError(
            f"the format is {one_of(known[1:] for known in suffixes)}, not {quoted(str(format))}"
        )
    if output is None:
        return None, suffix
    named = Path(output).suffix.lower()
    if many and format_of(output) and not is_folder(output):
        raise UsageError("a batch needs a folder as its output; --format says what to write there")
    if many or not named or os.fspath(output).endswith(("/", os.sep)) or is_folder(output):
        return Path(output), suffix
    if format and named != suffix:
        raise UsageError(f"--format is for a folder; one output's own name must end in {suffix}")
    return None, named


def run_batch(
    work: Callable[[Path], Result], files: Collection[Path], jobs: int | None, progress: Tick | None
) -> Batch:
    """`work` on each file, on threads. What it tells is told afterwards, in the order of the files."""
    with workers_for(len(files), jobs, None, MethodBundle.for_methods(()), releases_gil=True) as workers:
        tasks = [(file, file) for file in files]
        done = dict(run_each(workers, lambda _, file: work(file), tasks, Reading(), progress or silent))
    for file in files:
        for level, message in done[file].messages:
            tell(level, about(file, message))
        if error := done[file].error:
            tell("error", about(file, error))
    return Batch({file: done[file] for file in files})

"""A verb on many files or a folder. A file that fails stops no other."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.folders import find_clips, is_folder, name_outputs
from mocapstudio.files.opening import files_read
from mocapstudio.files.outputs import check_outputs, make_folder
from mocapstudio.formats.bvh.writing import mark_as_ours
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.table import format_of
from mocapstudio.parallel.batch import Outcome, about, run_each, workers_for
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.problems import Tick, UsageError, one_of, printable, quoted, silent, tell
from mocapstudio.verbs.arguments import key_frames, listed, method_names
from mocapstudio.verbs.results import Result, Row, table_of

if TYPE_CHECKING:
    from rich.table import Table

_OF_THE_BATCH = "clip", "output", "format", "jobs", "force", "progress", "reading"


@dataclass(frozen=True, repr=False)
class Batch(Result):
    """What a verb gives for many files. Its table has a row for each.

    `results` has each file's own; of one that was written, only the figures.
    """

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

    def _printed(self) -> list[str]:
        """Once for all the files that differ only in its first line, as the clips of one rig do."""
        texts = [list(result._printed()) for result in self.results.values()]
        return [line for lines in {tuple(text[1:]): text for text in texts}.values() for line in lines]

    def _shown(self) -> Iterator["str | Table"]:
        rows = [{"file": printable(str(file))} | result._in_words() for file, result in self.results.items()]
        if rows and len(rows[0]) == 1:
            yield from (line for result in self.results.values() for line in result._shown())
        elif rows:
            table = table_of(*rows[0], text=(0, len(rows[0]) - 1))
            for row in rows:
                table.add_row(*row.values())
            yield table


class Summary(Result):
    """What a result says, without its motion: a batch of thousands could not hold them all."""

    def __init__(self, result: Result) -> None:
        self._figures, self._row, self._words = result.to_dict(), result._in_a_row(), result._in_words()
        self._lines, self._output = [] if self._words else list(result._shown()), list(result._printed())

    def to_dict(self) -> dict[str, Any]:
        return self._figures

    def __iter__(self) -> Iterator[Row]:
        yield self._row

    def _in_a_row(self) -> Row:
        return self._row

    def _in_words(self) -> dict[str, str]:
        return self._words

    def _shown(self) -> Iterable["str | Table"]:
        return self._lines

    def _printed(self) -> list[str]:
        return self._output


def is_batch(given: object, format: str | None = None, output: PathLike | None = None) -> bool:
    """Whether `given` is several files or a folder, or is one file that goes into a folder."""
    if len(files := listed(given)) != 1 or is_folder(files[0]):
        return True
    is_into_folder = output is not None and (
        os.fspath(output).endswith(("/", os.sep)) or (format and not format_of(output))
    )
    return bool(is_into_folder) and isinstance(files[0], str | os.PathLike)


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


class Writing:
    """A batch that writes a file for each input. `arguments` are all those of the verb, by name."""

    def __init__(self, arguments: Mapping[str, Any], folder: Path | None) -> None:
        own = {name: value for name, value in arguments.items() if name not in _OF_THE_BATCH}
        self.options: dict[str, Any] = own | arguments["reading"]
        self._arguments, self._reading = arguments, Reading(**arguments["reading"])
        self.places = batch_files(arguments["clip"], self._reading, folder)

    def check(self, named: Iterable[PathLike | None], derived: Collection[Path]) -> None:
        given = self._arguments
        lists = [*key_frames(given.get("keys"))[1], *listed(given.get("plugins")), given.get("markers")]
        inputs = [*files_read(self.places, self._reading), *self._reading.files.values(), *lists]
        check_outputs(inputs, named, derived, given["force"])
        for folder in {path.parent for path in derived}:
            make_folder(folder)

    def run(self, work: Callable[[Path], Result]) -> Batch:
        """Plugins are loaded once, before the threads start."""
        key = next((key for key in ("methods", "method") if self.options.get(key) is not None), None)
        with method_names(key and self.options[key], self.options.pop("plugins", None)) as names:
            if key and names is not None:
                self.options[key] = names if key == "methods" else names[0]
            return run_batch(work, self.places, self._arguments["jobs"], self._arguments["progress"])


def write_each(
    verb: Callable[..., Result], arguments: Mapping[str, Any], suffixes: Collection[str], default: str | None
) -> Batch:
    """`verb(file, output)` for each file. With no `default` suffix, each keeps its format if it can."""
    folder, suffix = destination(arguments["output"], arguments["format"], suffixes, default or ".bvh", True)
    batch = Writing(arguments, folder)
    outputs = {} if folder is None else name_outputs(batch.places, folder, suffix)
    for file in outputs if default is None and arguments["format"] is None else ():
        if (own := file.suffix.lower()) in suffixes and own != ".csv":
            outputs[file] = outputs[file].with_suffix(own)
    batch.check((), outputs.values())

    def work(file: Path) -> Result:
        result = verb(file, output := outputs.get(file), **batch.options)
        if output and output.suffix == ".bvh":
            mark_as_ours(output)
        return Summary(result) if output else result

    return batch.run(work)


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

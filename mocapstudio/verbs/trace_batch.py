"""`trace` on many files: a file for each, or one table for all."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mocapstudio.files.folders import is_folder, name_outputs
from mocapstudio.formats.files import check_writable, located, output_suffix, replacing
from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.formats.table import format_of, holding
from mocapstudio.formats.trace_csv import fill_joined_csv
from mocapstudio.problems import UsageError, counted, printable, warn
from mocapstudio.verbs.batches import Batch, Summary, Writing, destination
from mocapstudio.verbs.results import Result, Row
from mocapstudio.verbs.tracing import Tracing


@dataclass(frozen=True, repr=False)
class Tracings(Batch):
    """What `trace` gives for many files. If nothing is written, its table is each clip's, after its name."""

    _names: Mapping[Path, str]
    _tables: tuple[Path, ...]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"outputs": list(map(str, self._tables))}

    def __iter__(self) -> Iterator[Row]:
        return ({"clip": self._names[file]} | row for file, result in self.results.items() for row in result)

    def _shown(self) -> Iterator[Any]:
        if not self._tables or any(result.to_dict()["outputs"] for result in self.results.values()):
            yield from super()._shown()
        yield from (
            f"wrote {printable(str(table))}: {counted(len(self.results), 'clip')}" for table in self._tables
        )


def trace_each(trace: Callable[..., Tracing], arguments: Mapping[str, Any]) -> Tracings:
    output, plots, events = (
        arguments[name] and Path(arguments[name]) for name in ("output", "plot", "events")
    )
    tables = {"events": events} if events else {}
    if output and output.suffix.lower() == ".csv" and not is_folder(output):
        if not arguments["long"]:
            raise UsageError("many clips need a folder as their output, or --long for one table")
        tables["output"], output = output, None
    if plots and format_of(plots) and not is_folder(plots):
        raise UsageError("many clips need a folder for their plots")
    if len({table.resolve() for table in tables.values()}) < len(tables):
        raise UsageError("--events needs a file of its own, apart from the traces'")
    folder, suffix = destination(output, arguments["format"], holding("traces"), ".csv", True)
    batch = Writing(arguments, folder)
    outputs = name_outputs(batch.places, folder, suffix) if folder else {}
    pictures = name_outputs(batch.places, plots, ".png") if plots else {}
    # Each of several methods may get a file whose name goes on from its clip's.
    stems = {path.with_suffix("") for path in outputs.values()} if arguments["methods"] else set()
    at_risk = [
        f for f in batch.places if f.suffix == suffix and any(str(f).startswith(f"{s}_") for s in stems)
    ]
    if clash := {os.path.realpath(t) for t in tables.values()} & set(map(os.path.realpath, outputs.values())):
        raise UsageError(
            located(clash.pop(), None, "--events needs a file of its own, apart from the traces'")
        )
    batch.check(tables.values(), [*outputs.values(), *pictures.values(), *at_risk])
    for table in tables.values():
        output_suffix(table, [".csv"])
        check_writable(table)
    names = {file: path.as_posix() for file, path in name_outputs(batch.places, Path(), "").items()}
    numbers = {file: number for number, file in enumerate(names)}

    with scratch_folder() as scratch, contextlib.ExitStack() as written:

        def part(table: str, file: Path) -> Path:
            return Path(scratch, f"{table}-{numbers[file]}.csv")

        def work(file: Path) -> Result:
            own = {"output": outputs.get(file), "plot": pictures.get(file), "force": arguments["force"]}
            made = trace(file, **batch.options | own | {table: part(table, file) for table in tables})
            kept = replace(made, outputs=tuple(path for path in made.outputs if path.parent != Path(scratch)))
            return Summary(kept) if outputs or "output" in tables else kept

        done = batch.run(work)
        for kind, path in tables.items() if done.results else ():
            parts = {names[file]: part(kind, file) for file in done.results}
            fill_joined_csv(written.enter_context(replacing(path)), parts, arguments["decimal_comma"])
    if tables and len({result.to_dict()["unit"] for result in done.results.values()}) > 1:
        warn("the table has centimetres for some clips and file units for others (--unit gives theirs)")
    return Tracings(done._outcomes, names, tuple(tables.values()) if done.results else ())

"""Reducing one clip or a batch of files, once the arguments are checked."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.files.characters.writing import is_character, may_hold_meshes, write_character
from mocapstudio.files.losses import tell_of_limits
from mocapstudio.files.opening import Opened, open_upright
from mocapstudio.files.outputs import make_folder
from mocapstudio.files.reductions import write_reduction
from mocapstudio.formats.bvh.plain import as_plain_bvh
from mocapstudio.formats.files import write_file
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.formats.table import input_format
from mocapstudio.model.reshaping import with_y_up
from mocapstudio.parallel.batch import Outcome, about, run_each, workers_for
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.problems import MocapError, Tick, UsageError, notice, tell, warn, within
from mocapstudio.reduction.reduce import reduce_clip
from mocapstudio.reduction.settings import Settings
from mocapstudio.verbs.batches import Batch
from mocapstudio.verbs.character_reduction import reduce_in_place
from mocapstudio.verbs.reduction_result import Reduction
from mocapstudio.verbs.reduction_summary import Summary, summary_table
from mocapstudio.verbs.results import Result

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, repr=False)
class Reductions(Batch):
    """What `reduce` gives for many files."""

    @property
    def _summaries(self) -> list[Summary]:
        return [result for result in self.results.values() if isinstance(result, Summary)]

    def _shown(self) -> Iterator["str | Table"]:
        if self._summaries:
            yield from summary_table(self._summaries)


def is_in_place(given: object, output: Path | None, reading: Reading) -> bool:
    """A glTF file that is to stay glTF, on the skeleton that it has, keeps all that it holds."""
    is_same = not reading.changes_rig and reading.up in (None, "Y")
    return is_character(given) and is_same and (output is None or is_character(output))


def _as_saved(settings: Settings, document: Document) -> Settings:
    """With the document's range, and its reduction's curve, where the arguments choose none."""
    if settings.start is None and settings.end is None:
        settings = replace(settings, start=document.start, end=document.end)
    if document.reduced and not (settings.mode or settings.curve or settings.method or settings.player):
        kind = document.reduced.asked.kind
        with contextlib.suppress(UsageError):  # some bounds do not go with every kind
            return replace(settings, mode="poses") if kind == "poses" else replace(settings, curve=kind)
    return settings


def reduce_one(opened: Opened, settings: Settings, output: Path | None, tick: Tick) -> Reduction:
    clip, began = opened.whole, time.perf_counter()
    settings = replace(settings, unit=opened.unit_with(settings.unit))
    settings = _as_saved(settings, opened.document) if opened.document else settings
    if (document := opened.document) and document.reduced and document.reduced.edited:
        warn(f"the edited keys in {opened.name} are not used; the studio exports them as they are")
    if output is not None:
        tell_of_limits(clip.skeleton, output)
    if output is not None and output.suffix.lower() == ".bvh":
        clip = as_plain_bvh(clip)
    if output is not None and (match := opened.clip.origin.match) and may_hold_meshes(match.character):
        advice = " (`convert` keeps them, and `reduce` that file)" * is_character(match.character)
        notice(f"the output has none of the character's meshes{advice}")
    elif output and output.suffix.lower() != ".bvh" and (animations := opened.clip.origin.animations):
        others = " or other animations" * (len(animations) > 1)
        notice(f"the output holds the skeleton and its keys, without any meshes{others} of the source")
    if output is not None and input_format(output).needs_real_lengths:
        clip = with_y_up(clip, opened.up)
    made = reduce_clip(clip, settings, within(tick, 0, 1 if output is None else 0.9))
    if output is not None:
        made = write_reduction(made, output, progress=within(tick, 0.9, 1))
    return Reduction(
        **{entry.name: getattr(made, entry.name) for entry in fields(made)},
        file=str(opened.path) if opened.path else None,
        output=str(output) if output else None,
        bytes=output.stat().st_size if output else None,
        seconds=round(time.perf_counter() - began, 3),
        cleaning=opened.cleaning,
        _name=opened.name,
    )


@dataclass(frozen=True)
class _Order:
    file: Path
    output: Path | None
    settings: dict[str, Any]  # checked only on the worker, once it has the plugins
    reading: Reading
    sweeps: bool
    force: bool
    bundle: MethodBundle | None  # for a worker that shares no files, which sends the output back
    stopped: threading.Event | None


@dataclass(frozen=True)
class Reducing:
    settings: Settings
    reading: Reading
    sweeps: bool
    force: bool
    jobs: int | None
    scheduler: str | None

    def run(self, outputs: Mapping[Path, Path | None], tick: Tick) -> Reductions:
        bundle, stopped, outcomes = MethodBundle.for_methods([self.settings.choice]), threading.Event(), {}
        with workers_for(len(outputs), self.jobs, self.scheduler, bundle, releases_gil=True) as workers:
            for output in filter(None, outputs.values()):
                make_folder(output.parent)
            where = (None, stopped) if workers.shares_files else (bundle, None)
            shared = asdict(self.settings), self.reading, self.sweeps, self.force
            orders = [(_Order(file, output, *shared, *where), file) for file, output in outputs.items()]
            try:
                for order, outcome in run_each(workers, _fill, orders, self.reading, tick):
                    outcomes[order.file] = _delivered(order, outcome)
            finally:
                stopped.set()
        return Reductions({file: outcomes[file] for file in outputs})


def _fill(order: _Order, path: Path) -> tuple[Summary, dict[str, bytes]]:
    def tick(done: float) -> None:
        if order.stopped and order.stopped.is_set():
            raise KeyboardInterrupt

    given, labels = order.settings, dict[str, str]()
    if order.bundle:
        for label, choice in order.bundle.installed(order.bundle.option_files).items():
            given, labels = given | {"method": choice.label}, {"method": label}  # it reads the worker's copy
        if not input_format(path).read:
            raise MocapError("only files of captured motion can be sent to a cluster")
    with scratch_folder() as scratch:
        output = Path(scratch, order.output.name) if order.bundle and order.output else order.output
        settings = Settings(**given)
        if is_in_place(path, output, order.reading):
            reduction: Reduction = reduce_in_place(path, order.reading, settings, output, order.force, tick)
        else:
            reduction = reduce_one(open_upright(path, order.reading), settings, output, tick)
        summary = replace(reduction._summary(), sweep=reduction._sweep(tick) if order.sweeps else None)
        summary.figures.update(file=str(order.file), output=order.output and str(order.output), **labels)
        sent = [output.with_suffix(".bin"), output] if output and order.bundle else []
        return summary, {file.name: file.read_bytes() for file in sent if file.exists()}


def _delivered(order: _Order, outcome: Outcome[tuple[Summary, dict[str, bytes]]]) -> Outcome[Result]:
    summary, sent = outcome.result or (None, {})
    error = outcome.error and about(order.file, outcome.error)
    try:
        if order.output and sent and is_in_place(order.file, order.output, order.reading):
            files = {order.output.with_name(name): content for name, content in sent.items()}
            write_character(Asset(order.file), files, order.force)
        elif order.output and sent:
            write_file(order.output, sent[order.output.name])
    except MocapError as failure:
        summary, error = None, str(failure)
    for level, message in outcome.messages:
        tell(level, about(order.file, message))
    if error:
        tell("error", error)
    return Outcome(summary, error)

"""Reducing files: one, or many into a folder."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import files_behind, is_bvh, read_clip, unit_of
from mocapstudio.files.reductions import check_reduction_output, write_reduction
from mocapstudio.formats.files import located, refuse_to_replace, replacing
from mocapstudio.parallel import batch
from mocapstudio.parallel.cluster import Cluster
from mocapstudio.parallel.transfer import InputFile, MethodBundle, renamed
from mocapstudio.parallel.workers import CRASHED
from mocapstudio.problems import MocapError
from mocapstudio.reduction.progress import Tick, silent, within
from mocapstudio.reduction.reduce import reduce_clip
from mocapstudio.reduction.settings import Settings
from mocapstudio.reduction.sweep import Sweep, sweep


@dataclass(frozen=True)
class Summary:
    """One file's result, without its motion, so that a batch of any size fits in memory."""

    figures: dict[str, Any]  # what `--json` prints
    frames: int
    source_numbers: int
    centimetres_each: float | None  # of the figures' lengths, where known
    sweep: Sweep | None


@dataclass(frozen=True)
class FileReducer:
    settings: Settings
    reading: Reading
    sweeps: bool = False
    jobs: int | None = None
    scheduler: str | None = None  # of the Dask cluster that a batch runs on

    def one(self, file: Path, output: Path | None, tick: Tick) -> Summary:
        if output is not None:
            refuse_to_replace(output, files_behind(file))
            check_reduction_output(output, self.settings.player)
        clip, share = read_clip(file, self.reading), 1 / 8 if self.sweeps else 1.0
        settings = replace(self.settings, unit=self.settings.unit or unit_of(file))
        if output is not None and output.suffix.lower() in (".bvh", ".csv") and not settings.player:
            settings = replace(settings, for_players=False)
        began = time.perf_counter()
        reduction = reduce_clip(clip, settings, within(tick, 0, 0.9 * share))
        if output is not None:
            reduction = write_reduction(reduction, output, progress=within(tick, 0.9 * share, share))
        figures = {
            "file": str(file),
            "output": output and str(output),
            **reduction.to_dict(),
            "bytes": output and output.stat().st_size,
            "seconds": round(time.perf_counter() - began, 3),
        }
        task = reduction._task
        return Summary(
            figures,
            task.source.frame_count,
            (task.end - task.start + 1) * len(clip.skeleton.columns),
            task.file_unit and task.file_unit.centimetres / task.report_scale,
            sweep(reduction, within(tick, share, 1)) if self.sweeps else None,
        )

    def many(
        self, inputs: Sequence[Path], folder: Path | None, suffix: str, tick: Tick
    ) -> Iterator[batch.Outcome[Summary]]:
        places = batch.find_clips(inputs, folder)
        outputs = {} if folder is None else batch.name_outputs(places, folder, suffix)
        sources = {os.path.realpath(file) for file in places}
        if folder is not None:
            batch.make_folder(folder)

        def prepared(file: Path) -> Path | None:
            if output := outputs.get(file):
                if os.path.realpath(output) in sources:
                    raise MocapError(located(output, None, "the output would replace an input"))
                batch.make_folder(output.parent)
            return output

        if self.scheduler is not None:
            return self._on_cluster(self.scheduler, list(places), prepared, tick)
        return batch.run_each(list(places), lambda f, step: self.one(f, prepared(f), step), tick, self.jobs)

    def _on_cluster(
        self, address: str, files: Sequence[Path], prepared: Callable[[Path], Path | None], tick: Tick
    ) -> Iterator[batch.Outcome[Summary]]:
        """Clips travel to the workers and outputs travel back, so the cluster needs no shared folder."""
        outcomes: dict[Path, batch.Outcome[Summary]] = {}
        bundle = MethodBundle.for_methods([self.settings.choice])

        def orders() -> Iterator[_Order]:
            for file in files:
                try:
                    if not is_bvh(file):
                        raise MocapError(located(file, None, "only BVH files can be sent to a cluster"))
                    if output := prepared(file):
                        check_reduction_output(output, self.settings.player)
                    yield _Order(
                        self.sweeps,
                        asdict(self.settings),
                        self.reading,
                        bundle,
                        InputFile.packed(file),
                        output,
                    )
                except MocapError as error:
                    outcomes[file] = batch.Outcome(file, error=str(error))

        with contextlib.closing(Cluster(address)) as cluster:
            for order, delivery in cluster.run(_reduce_elsewhere, orders()):
                file = order.input_file.path
                outcome, content = delivery or (batch.Outcome(file, error=located(file, None, CRASHED)), None)
                try:
                    if order.output and content is not None:
                        with replacing(order.output) as temporary:
                            temporary.write_bytes(content)
                except MocapError as error:
                    outcome = replace(outcome, result=None, error=str(error))
                outcomes[file] = outcome
                tick(len(outcomes) / len(files))
        return (outcomes[file] for file in files)


@dataclass(frozen=True)
class _Order:
    sweeps: bool
    settings: dict[str, Any]  # checked only on the worker, once it has the plugins
    reading: Reading
    bundle: MethodBundle
    input_file: InputFile
    output: Path | None


def _reduce_elsewhere(order: _Order) -> tuple[batch.Outcome[Summary], bytes | None]:
    """The outcome, told of the sender's files, and the content of the output."""
    order.bundle.installed(())
    reducer, file = (
        FileReducer(Settings(**order.settings), order.reading, order.sweeps),
        order.input_file.path,
    )
    with order.input_file.opened() as copy, tempfile.TemporaryDirectory(prefix="mocapstudio-") as folder:
        output = order.output and Path(folder, order.output.name)
        (outcome,) = batch.run_each([copy], lambda _, tick: reducer.one(copy, output, tick), silent, 1)
        content = output.read_bytes() if output and outcome.result else None

    def told(message: str) -> str:
        message = renamed(message, copy, file)
        return renamed(message, output, order.output) if output and order.output else message

    if outcome.result:
        outcome.result.figures.update(file=str(file), output=order.output and str(order.output))
    messages = [(level, told(message)) for level, message in outcome.messages]
    return batch.Outcome(file, outcome.result, outcome.error and told(outcome.error), messages), content


def plot_sweeps(sweeps: Mapping[str, Sweep], path: Path) -> None:
    from mocapstudio.report.reduction_plot import sweep_figure  # matplotlib is slow to import

    with replacing(path) as file:
        sweep_figure(sweeps).savefig(file, format="png", dpi=140)

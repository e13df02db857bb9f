"""Reducing files: one, or many into a folder."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mocapstudio.formats.files import located, refuse_to_replace, replacing
from mocapstudio.jobs import batch
from mocapstudio.jobs.opening import files_behind
from mocapstudio.jobs.reducing import check_reduction_output, write_reduction
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError
from mocapstudio.reduction.progress import Tick, within
from mocapstudio.reduction.reduce import reduce_clip
from mocapstudio.reduction.settings import Settings
from mocapstudio.reduction.sweep import Sweep, sweep


@dataclass(frozen=True)
class Summary:
    """One file's result, without its motion, so that a batch of any size fits in memory."""

    figures: dict[str, Any]  # what `--json` prints
    source_numbers: int
    centimetres_each: float | None  # of the figures' lengths, where known
    sweep: Sweep | None


@dataclass(frozen=True)
class FileReducer:
    settings: Settings
    load: Callable[[Path], Clip]
    sweeps: bool = False
    jobs: int | None = None

    def one(self, file: Path, output: Path | None, tick: Tick) -> Summary:
        if output is not None:
            refuse_to_replace(output, files_behind(file))
            check_reduction_output(output)
        clip, share = self.load(file), 1 / 8 if self.sweeps else 1.0
        began = time.perf_counter()
        reduction = reduce_clip(clip, self.settings, within(tick, 0, 0.9 * share))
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
            task.source.frame_count * len(clip.skeleton.columns),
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

        def job(file: Path, tick: Tick) -> Summary:
            if output := outputs.get(file):
                if os.path.realpath(output) in sources:
                    raise MocapError(located(output, None, "the output would replace an input"))
                batch.make_folder(output.parent)
            return self.one(file, output, tick)

        return batch.run_each(list(places), job, tick, self.jobs)


def plot_sweeps(sweeps: Mapping[str, Sweep], path: Path) -> None:
    from mocapstudio.report.reduction_plot import sweep_figure  # matplotlib is slow to import

    with replacing(path) as file:
        sweep_figure(sweeps).savefig(file, format="png", dpi=140)

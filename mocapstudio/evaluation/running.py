"""Working out whatever the store lacks, here or on a cluster."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from mocapstudio.comparison.normalising import Spread
from mocapstudio.evaluation import tasks
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.store import Cell, Store, Survey
from mocapstudio.evaluation.tasks import Done, Task
from mocapstudio.interpolation.choices import Choice
from mocapstudio.maths.threads import core_count
from mocapstudio.parallel.cluster import Cluster
from mocapstudio.parallel.transfer import InputFile, MethodBundle
from mocapstudio.parallel.workers import CRASHED, Processes, ThisProcess, Workers
from mocapstudio.problems import MocapError, counted, notice
from mocapstudio.reduction.progress import Tick, within

_SURVEY_SHARE = 0.1  # of the progress bar


class Run:
    """After `complete`, an entry has either an error or a cell for each spacing."""

    def __init__(
        self, entries: Sequence[Entry], options: Options, choices: Mapping[str, Choice], store: Store
    ) -> None:
        self.entries, self.options, self.choices, self._store = entries, options, choices, store
        self.bundle = MethodBundle.for_methods(choices.values())
        self.self_scaled: list[str] = []  # the clips whose skeleton no training clip has
        self._scalings: dict[int, tuple[str, Spread]] = {}  # by entry: a hash of L2P's statistics, and they

    def cell(self, index: int, spacing: int) -> Cell | None:
        return self._store.cell(self.entries[index].sha256, spacing, self._scaling(index)[0])

    def _scaling(self, index: int) -> tuple[str, Spread | None]:
        return self._scalings.get(index, ("", None))

    def complete(self, jobs: int | None, scheduler: str | None, tick: Tick) -> None:
        with contextlib.closing(self._workers(jobs, scheduler)) as workers:
            if self.options.protocol == "lafan1":
                self._pool_statistics(workers, within(tick, 0, _SURVEY_SHARE))
                tick = within(tick, _SURVEY_SHARE, 1)
            # With few clips, each spacing is a task of its own, so that no core sits idle.
            self._score(
                workers, tick, scheduler is not None or len(self.entries) < 2 * (jobs or core_count())
            )

    def _workers(self, jobs: int | None, scheduler: str | None) -> Workers:
        if scheduler is not None:
            return Cluster(scheduler)
        count = min(jobs or core_count(), len(self.entries) * len(self.options.spacings))
        if count == 1 or self.bundle.functions:  # another process could not import those
            return ThisProcess()
        return Processes(count, may_fork=not self.bundle.has_plugins)

    def _task(self, index: int) -> Task:
        entry = self.entries[index]
        return Task(
            index,
            InputFile(entry.path),
            entry.sha256,
            self.options,
            self.bundle,
            self._store.is_published_split,
        )

    def _finished(
        self, workers: Workers, function: Callable[[Task], Done], pending: Sequence[Task], tick: Tick
    ) -> Iterator[tuple[Task, Done]]:
        """The tasks that succeed. The others leave their error on their entry."""
        sizes = {task.index: 1 + _size(self.entries[task.index]) for task in pending}
        total, done = sum(sizes[task.index] for task in pending), 0
        # The longest first, so that the last to finish is short.
        ordered: Iterable[Task] = sorted(pending, key=lambda task: -sizes[task.index])
        for task, result in workers.run(function, ordered if workers.shares_files else self._packed(ordered)):
            if result is None or result.error:
                self.entries[task.index].error = result.error if result else CRASHED
            else:
                yield task, result
            tick((done := done + sizes[task.index]) / total)

    def _packed(self, pending: Iterable[Task]) -> Iterator[Task]:
        for task in pending:
            try:
                yield replace(task, input_file=InputFile.packed(task.input_file.path))
            except MocapError as error:
                self.entries[task.index].error = str(error)

    def _pool_statistics(self, workers: Workers, tick: Tick) -> None:
        entries, store = self.entries, self._store
        pending = [self._task(i) for i, e in enumerate(entries) if not e.error and not store.survey(e.sha256)]
        for task, done in self._finished(workers, tasks.survey, pending, tick):
            assert done.facts
            store.keep_survey(task.sha256, Survey(done.facts, done.spread))
        pooled: dict[str, Spread] = {}
        skeletons = {}
        for index, entry in enumerate(entries):
            if not entry.error and (survey := store.survey(entry.sha256)):
                skeletons[index] = kind = survey.facts.skeleton
                if entry.is_training and survey.spread:
                    pooled[kind] = pooled[kind] + survey.spread if kind in pooled else survey.spread
        hashes = {kind: hashlib.sha256(msgspec.msgpack.encode(s)).hexdigest() for kind, s in pooled.items()}
        for index, kind in skeletons.items():
            if kind in pooled:
                self._scalings[index] = hashes[kind], pooled[kind]
            elif entries[index].is_tested:
                self.self_scaled.append(entries[index].name)

    def _missing(self, index: int) -> dict[int, list[str]]:
        """The methods still to run, by spacing. One that failed is tried again."""
        missing = {}
        for spacing in self.options.spacings:
            cell = self.cell(index, spacing)
            labels = [label for label in self.choices if not cell or label not in cell.trial.scores]
            if labels and (cell is None or cell.trial.windows):
                missing[spacing] = labels
        return missing

    def _score(self, workers: Workers, tick: Tick, splits: bool) -> None:
        pending, kept = [], 0
        tested = [index for index, entry in enumerate(self.entries) if entry.is_tested and not entry.error]
        for index in tested:
            missing, task = self._missing(index), replace(self._task(index), spread=self._scaling(index)[1])
            parts = [{s: labels} for s, labels in missing.items()] if splits else [missing]
            pending += [replace(task, wanted=part) for part in parts if part]
            kept += not missing
        if kept:
            notice(
                f"{kept:,} of {counted(len(tested), 'clip')} are unchanged since an earlier run, and reused"
            )
        for task, done in self._finished(workers, tasks.score, pending, tick):
            assert done.facts
            for spacing, trial in done.trials.items():
                self._store.keep_cell(task.sha256, spacing, self._scaling(task.index)[0], done.facts, trial)


def _size(entry: Entry) -> int:
    try:
        return entry.path.stat().st_size
    except OSError:
        return 0

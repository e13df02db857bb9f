"""Working out whatever the store lacks, here or on a cluster."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from mocapstudio.comparison.normalising import Spread
from mocapstudio.comparison.replays import Moment, Replay
from mocapstudio.evaluation import tasks
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.store import Cell, Store, Survey
from mocapstudio.evaluation.tasks import Done, Task
from mocapstudio.interpolation.choices import Choice
from mocapstudio.maths.threads import core_count
from mocapstudio.parallel.batch import about, run_each, workers_for
from mocapstudio.parallel.transfer import MethodBundle
from mocapstudio.parallel.workers import Workers
from mocapstudio.problems import Tick, counted, notice, within

_SURVEY_SHARE = 0.1  # of the progress bar


class Run:
    """Once `completed`, an entry has either an error or a cell for each spacing."""

    def __init__(
        self, entries: Sequence[Entry], options: Options, choices: Mapping[str, Choice], store: Store
    ) -> None:
        self.entries, self.options, self.choices, self._store = entries, options, choices, store
        self.bundle = MethodBundle.for_methods(choices)
        self.labels = [*choices, *options.predictions]
        self.self_scaled: list[str] = []  # the clips whose skeleton no training clip has
        self._scalings: dict[int, tuple[str, Spread]] = {}  # by entry: a hash of L2P's statistics, and they

    def cell(self, index: int, spacing: int) -> Cell | None:
        """A prediction's failure names the answer's file."""
        entry = self.entries[index]
        cell = self._store.cell(
            entry.content, spacing, self._scaling(index)[0], self._answers(index, spacing)
        )
        for label in self.options.predictions if cell and cell.trial.windows else ():
            assert cell
            answer = entry.answers[label, spacing]
            if cause := answer.error or cell.trial.failures.get(label):
                cell.trial.failures[label] = about(answer.path, cause)
        return cell

    def _answers(self, index: int, spacing: int) -> dict[str, str]:
        """The content of each prediction's answer, if there is one."""
        found = {label: self.entries[index].answers[label, spacing] for label in self.options.predictions}
        return {label: answer.content for label, answer in found.items() if not answer.error}

    def _scaling(self, index: int) -> tuple[str, Spread | None]:
        return self._scalings.get(index, ("", None))

    def replay(self, index: int, spacing: int, moment: Moment) -> Replay | None:
        return self._store.replay(self.entries[index].content, spacing, self._answers(index, spacing), moment)

    def keep_replay(self, index: int, spacing: int, moment: Moment, replay: Replay) -> None:
        content, answers = self.entries[index].content, self._answers(index, spacing)
        self._store.keep_replay(content, spacing, answers, moment, replay)

    @contextlib.contextmanager
    def completed(self, jobs: int | None, scheduler: str | None, tick: Tick) -> Iterator[Workers]:
        """Scores all that is missing, and gives the workers for any work that follows from the scores."""
        count = len(self.entries) * len(self.options.spacings)
        with workers_for(count, jobs, scheduler, self.bundle) as workers:
            if self.options.protocol == "lafan1":
                self._pool_statistics(workers, within(tick, 0, _SURVEY_SHARE))
                tick = within(tick, _SURVEY_SHARE, 1)
            # With few clips, each spacing is a task of its own, so that no core sits idle.
            self._score(
                workers, tick, scheduler is not None or len(self.entries) < 2 * (jobs or core_count())
            )
            yield workers

    def task(self, index: int) -> Task:
        entry, is_published_split = self.entries[index], self._store.is_published_split
        return Task(index, entry.sha256, self.options, self.bundle, is_published_split, answers=entry.answers)

    def _finished(
        self, workers: Workers, work: Callable[[Task, Path], Done], pending: Sequence[Task], tick: Tick
    ) -> Iterator[tuple[Task, Done]]:
        """The tasks that succeed. The others leave their error on their entry."""
        files = [(task, self.entries[task.index].path) for task in pending]
        for task, outcome in run_each(workers, work, files, self.options.reading, tick, Task.packed):
            if (done := outcome.result) is None:
                self.entries[task.index].error = outcome.error
            else:
                warnings = [message for level, message in outcome.messages if level == "warning"]
                yield task, replace(done, facts=msgspec.structs.replace(done.facts, warnings=warnings))

    def _pool_statistics(self, workers: Workers, tick: Tick) -> None:
        entries, store = self.entries, self._store
        pending = [self.task(i) for i, e in enumerate(entries) if not e.error and not store.survey(e.content)]
        for task, done in self._finished(workers, tasks.survey, pending, tick):
            store.keep_survey(entries[task.index].content, Survey(done.facts, done.spread))
        pooled: dict[str, Spread] = {}
        skeletons = {}
        for index, entry in enumerate(entries):
            if not entry.error and (survey := store.survey(entry.content)):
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
            labels = [*self.choices, *self._answers(index, spacing)]
            labels = [label for label in labels if not cell or label not in cell.trial.scores]
            if labels and (cell is None or cell.trial.windows):
                missing[spacing] = labels
        return missing

    def _score(self, workers: Workers, tick: Tick, splits: bool) -> None:
        pending, kept = [], 0
        tested = [index for index, entry in enumerate(self.entries) if entry.is_tested and not entry.error]
        for index in tested:
            missing, task = self._missing(index), replace(self.task(index), spread=self._scaling(index)[1])
            parts = [{s: labels} for s, labels in missing.items()] if splits else [missing]
            pending += [replace(task, wanted=part) for part in parts if part]
            kept += not missing
        if kept:
            notice(
                f"{kept:,} of {counted(len(tested), 'clip')} are unchanged since an earlier run, and reused"
            )
        for task, done in self._finished(workers, tasks.score, pending, tick):
            for spacing, trial in done.trials.items():
                place = self.entries[task.index].content, spacing, self._scaling(task.index)[0]
                self._store.keep_cell(*place, self._answers(task.index, spacing), done.facts, trial)

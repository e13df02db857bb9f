"""Making the worst cases' motions again, for the report to play. Like scores, they are made only once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mocapstudio.comparison.findings import Case
from mocapstudio.comparison.metrics import Measurements
from mocapstudio.comparison.replays import Moment, Replay, moments
from mocapstudio.evaluation import tasks
from mocapstudio.evaluation.running import Run
from mocapstudio.parallel.batch import run_each
from mocapstudio.parallel.workers import Workers
from mocapstudio.problems import silent, warn


def replays(run: Run, workers: Workers, cases: Sequence[Case]) -> dict[Case, tuple[Moment, Replay]]:
    indices = {entry.name: index for index, entry in enumerate(run.entries)}
    ranked, by_cell = {case.method for case in cases}, defaultdict[tuple[int, int], list[Case]](list)
    for case in cases:
        by_cell[indices[case.clip], case.spacing or 0].append(case)
    wanted, pending = dict[Case, tuple[int, int, Moment]](), []
    for (index, spacing), own in by_cell.items():
        cell = run.cell(index, spacing)
        scores: Mapping[str, Measurements] = cell.trial.scores if cell else {}
        chosen = moments(
            {case.method: (case.frame, scores[case.method].worst_from) for case in own},
            {label: scores[label].metrics["position_mean"] or 0.0 for label in ranked},
        )
        wanted |= {case: (index, spacing, chosen[case.method]) for case in own}
        if missing := [m for m in dict.fromkeys(chosen.values()) if not run.replay(index, spacing, m)]:
            labels = list(dict.fromkeys(label for moment in missing for label in moment.methods))
            task = replace(run.task(index), wanted={spacing: labels}, moments=missing)
            pending.append((task, run.entries[index].path))
    for task, outcome in run_each(
        workers, tasks.replay, pending, run.options.reading, silent, tasks.Task.packed
    ):
        if outcome.error:
            warn(f"the report cannot play {run.entries[task.index].name}: {outcome.error}")
        (spacing,) = task.wanted
        for moment, made in (outcome.result or {}).items():
            run.keep_replay(task.index, spacing, moment, made)
    return {case: (place[2], kept) for case, place in wanted.items() if (kept := run.replay(*place))}

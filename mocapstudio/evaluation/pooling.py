"""From each clip's results to the findings over all of them."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.comparison.findings import Case, Findings, Group, Means
from mocapstudio.comparison.metrics import METRICS, PER_JOINT
from mocapstudio.comparison.normalising import CONTEXT
from mocapstudio.comparison.protocols import Trial
from mocapstudio.comparison.ranking import rank
from mocapstudio.comparison.significance import RESAMPLES
from mocapstudio.evaluation.cases import method_flags, studio_command
from mocapstudio.evaluation.cautions import Census, too_few_units
from mocapstudio.evaluation.cleanings import pooled_cleaning
from mocapstudio.evaluation.doubts import Doubts
from mocapstudio.evaluation.groups import UNGROUPED, in_order
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.presentation import Presentation
from mocapstudio.evaluation.running import Run
from mocapstudio.evaluation.tasks import Facts, why_too_short
from mocapstudio.files.answers import holds_arrays
from mocapstudio.files.clip_answers import is_answer
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import MocapError, counted, one_of, quoted

_MOST_CASES = 3  # for a plugin, or for each of a few methods; otherwise each has one
_FEW_METHODS = 4


class Pool:
    """Takes the clips one at a time, and keeps only sums and the one number of each that is resampled.

    Between keys, each clip counts the same. In transitions each window does, as in the LaFAN1 benchmark.
    """

    def __init__(self, run: Run, presentation: Presentation = Presentation()) -> None:  # noqa: B008
        self._run, self._options, self.presentation = run, run.options, presentation
        self._labels = [ORIGINAL, *run.labels]
        self._shape = len(run.options.spacings), len(self._labels)
        self._sums, self._weights = np.zeros((2, *self._shape, len(METRICS)))
        self._joint_sums: dict[str, Floats] = {}  # by name: the sums, then the weights
        self._ranked_values: list[Floats] = []
        self._ranked_weights: list[Floats] = []
        self._groups: list[str] = []  # of each clip that is ranked
        self._cases: dict[str, list[tuple[float, int, int, str, int]]] = defaultdict(list)
        self._windows = 0
        self._cleanings: dict[str, dict[str, Any]] = {}  # by the clip's name
        self.census, self.doubts = Census(run.options), Doubts(run.options)
        self.left_out: list[tuple[str, str]] = []
        self.failures: dict[str, str] = {}  # each method's first
        self._failed_clips: Counter[str] = Counter()

    def clips(self) -> Iterator[tuple[Entry, Facts, dict[int | str, Trial]]]:
        """Pools each scored clip as it yields it, with its spacings as they are shown."""
        for index, entry in enumerate(self._run.entries):
            if entry.error:
                self.left_out.append((entry.name, entry.error))
            elif entry.is_tested:
                cells = {s: cell for s in self._options.spacings if (cell := self._run.cell(index, s))}
                if len(cells) < len(self._options.spacings):
                    raise MocapError("results vanished from the output folder during the run; run it again")
                facts = cells[self._options.spacings[0]].facts
                trials = {spacing: cell.trial for spacing, cell in cells.items()}
                self._add(index, entry, facts, trials)
                yield entry, facts, {self._options.shown(s): trial for s, trial in trials.items()}

    def _add(self, index: int, entry: Entry, facts: Facts, trials: Mapping[int, Trial]) -> None:
        failures = {
            label: cause for trial in reversed([*trials.values()]) for label, cause in trial.failures.items()
        }
        for label, cause in failures.items():
            self.failures.setdefault(label, f"{entry.name}: {cause}")
        self._failed_clips.update(failures.keys())
        self.doubts.add(entry.name, trials)
        if short := [spacing for spacing, trial in trials.items() if not trial.windows]:
            self.left_out.append((entry.name, why_too_short(facts, self._options, short[-1])))
            return
        values, weights = np.full(self._sums.shape, np.nan), np.ones((self._shape[0], 1, len(METRICS)))
        joints = np.full((*self._shape, len(PER_JOINT), len(facts.nodes)), np.nan)
        for row, trial in enumerate(trials.values()):
            if self._options.protocol != "every":
                weights[row] = trial.windows
                weights[row, 0, list(METRICS).index("npss")] = trial.scores[ORIGINAL].npss_weight
            for column, label in enumerate(self._labels):
                if scores := trial.scores.get(label):
                    values[row, column] = np.array([scores.metrics[name] for name in METRICS], float)
                    joints[row, column] = np.array([scores.joints[name] for name in PER_JOINT], float)
        ranked = list(METRICS).index(self._options.rank_by)
        if np.isnan(values[:, 0, ranked]).any():
            self.left_out.append((entry.name, f"it has no {METRICS[self._options.rank_by].title} to rank by"))
            return
        self.census.add(entry, facts)
        if facts.cleaning:
            self._cleanings[entry.name] = facts.cleaning
        self._windows += next(iter(trials.values())).windows
        self._sums += np.nan_to_num(values) * weights
        self._weights += ~np.isnan(values) * weights
        self._ranked_values.append(values[..., ranked].copy())
        self._ranked_weights.append(weights[:, 0, ranked].copy())
        self._groups.append(self.presentation.group_of(entry.name))
        weighted = np.stack([np.nan_to_num(joints), ~np.isnan(joints)]) * weights[:, :, :1, None]
        for node, name in enumerate(facts.nodes):
            self._joint_sums[name] = self._joint_sums.get(name, 0.0) + weighted[..., node]
        for label in self._run.labels:
            found = [
                (
                    scores.metrics["position_max"] or 0.0,
                    index,
                    spacing,
                    scores.worst_joint,
                    scores.worst_frame,
                )
                for spacing, trial in trials.items()
                if (scores := trial.scores.get(label))
            ]
            if found:
                self._cases[label] = heapq.nlargest(_MOST_CASES, [*self._cases[label], max(found)])

    def joint_rows(self) -> Iterator[tuple[int, str, str, list[float | None]]]:
        """Each joint's pooled metrics, for each spacing and method that never failed."""
        means = {name: _ratios(*sums) for name, sums in self._joint_sums.items()}
        for row, spacing in enumerate(self._options.spacings):
            for column, label in enumerate(self._labels):
                if label not in self.failures:
                    for name, values in means.items():
                        yield spacing, label, name, _listed(values[row, column])

    def findings(self) -> Findings:
        options, clips = self._options, len(self._ranked_values)
        columns = {label: i for i, label in enumerate(self._labels) if i and label not in self.failures}
        weights = np.array(self._ranked_weights)
        # Clips with no power would all weigh nothing, and a resample of only those would have no mean.
        weights = np.maximum(weights, 1e-200)
        values = np.array(self._ranked_values)[..., list(columns.values())]
        presentation, groups = self.presentation, np.array(self._groups)
        baseline = presentation.baseline if presentation.baseline in columns and len(columns) > 1 else None

        def ranked(among: Any) -> Group:
            units = groups[among].tolist() if presentation.bootstrap == "groups" else None
            *by_spacing, ranking = rank(
                list(columns), values[among], weights[among], options.seed, baseline, units
            )
            return Group(len(groups[among]), ranking, dict(zip(options.spacings, by_spacing, strict=True)))

        _, ranking, by_spacing = ranked(slice(None))
        means = _ratios(self._sums, self._weights)
        tables: dict[int | None, Means] = {
            spacing: {
                label: dict(zip(METRICS, _listed(means[row, column]), strict=True))
                for label, column in (columns | {ORIGINAL: 0}).items()
            }
            for row, spacing in enumerate(options.spacings)
        }
        joints = {name: _ratios(*sums[..., 0]).mean(axis=0) for name, sums in self._joint_sums.items()}
        cleaning = pooled_cleaning(options.reading, self._cleanings, clips)
        smoothing = (m for m, choice in self._run.choices.items() if not choice.method.passes_through_keys)
        found = Findings(
            title=f"{counted(len(columns), 'method')} on {counted(clips, 'clip')}",
            summary=self._summary() + (f" Cleaned first: {cleaning['summary']}." if cleaning else ""),
            cleaning=cleaning,
            spacing=options.spacing_name,
            tolerance=options.tolerance and str(options.shown(0)),
            unit=self.census.unit,
            clips=clips,
            metric=options.rank_by,
            ranking=ranking,
            by_spacing=by_spacing,
            means=tables,
            joints={name: {m: float(row[i]) for m, i in columns.items()} for name, row in joints.items()},
            cases=[case for standing in ranking for case in self._worst(standing.method)],
            off_keys=frozenset(columns.keys() & {*smoothing, *self.doubts.off_keys}),
            left_out=self.left_out + self.failed_methods() + self.doubts.bad_answers,
            settings=self.census.settings()
            | {"bootstrap": f"{RESAMPLES:,} resamples of the {presentation.bootstrap}, seed {options.seed}"},
            labels=presentation.labels,
            baseline=baseline,
            groups={name: ranked(groups == name) for name in in_order(self._groups)}
            if presentation.groups
            else {},
            bootstrap=presentation.bootstrap,
        )
        doubts = list(self.doubts.cautions(found.unit))
        return replace(found, cautions=doubts + self.census.cautions() + self._cautions(found))

    def _cautions(self, found: Findings) -> list[str]:
        cautions, wanted = [], self.presentation.baseline
        if wanted and not found.baseline:
            why = "no other method is" if wanted in found.methods else "it is not"
            cautions.append(f"nothing is set against the baseline {found.label(wanted)}, as {why} ranked")
        if others := found.groups.get(UNGROUPED):
            cautions.append(f"{UNGROUPED} holds the {counted(others.clips, 'clip')} whose group is not known")
        return cautions + too_few_units(found)

    @property
    def has_findings(self) -> bool:
        return bool(self._ranked_values) and len(self.failures) < len(self._run.labels)

    def failed_methods(self) -> list[tuple[str, str]]:
        return [
            (
                f"method {quoted(label)}",
                f"it failed on {counted(self._failed_clips[label], 'clip')}, first on {why}",
            )
            for label, why in self.failures.items()
        ]

    def _summary(self) -> str:
        options = self._options
        listed, within = one_of(map(str, options.spacings), "and"), ""
        if (options.start, options.end) != (None, None):
            last = "the last" if options.end is None else options.end
            within = f" Only frames {options.start or 0} to {last} of each clip are used."
        if options.protocol != "every":
            return (
                f"Transitions of {listed} frames, from {CONTEXT} frames of context to one target, "
                f"in {counted(self._windows, 'window')}. Each window counts the same.{within}"
            )
        keys = f"Keys every {listed} frames"
        if options.tolerance:
            keys = f"The fewest keys that keep {options.suited} within {options.shown(0)}"
        return f"{keys}, scored on the frames between them. Each clip counts the same.{within}"

    def _worst(self, label: str) -> Iterator[Case]:
        options, choice = self._options, self._run.choices.get(label)
        is_close_up = not choice or isinstance(choice.method, Plugin) or len(self._run.labels) <= _FEW_METHODS
        for error, index, spacing, joint, frame in self._cases[label][: None if is_close_up else 1]:
            entry, cell = self._run.entries[index], self._run.cell(index, spacing)
            assert cell
            flags: dict[str, object] = {"every": spacing or None, "start": options.start, "end": options.end}
            if options.protocol != "every":
                first = cell.trial.scores[label].worst_from
                target = first + CONTEXT + spacing
                flags = {"keys": f"{first}-{first + CONTEXT - 1},{target}", "start": first, "end": target}
            elif options.tolerance:
                flags["keys"] = ",".join(map(str, cell.trial.keys))
            if choice:
                flags |= method_flags(choice.translated(options.scoring.translation))
            else:
                path = entry.answers[label, spacing].path
                if holds_arrays(path) and not is_answer(path):
                    path = Path(options.predictions[label])  # alone, it would be read as a clip's arrays
                flags["prediction"] = f"{label}={path.absolute()}"
                if options.protocol != "every" and (options.start, options.end) != (None, None):
                    flags |= {"start": cell.facts.start, "end": cell.facts.end}  # they place the windows
            flags |= {"frame": frame, "unit": options.scoring.unit}
            command = studio_command(entry.path, options.reading, flags)
            yield Case(error, label, entry.name, spacing, joint, frame, command)


def _ratios(sums: Floats, weights: Floats) -> Floats:
    return np.divide(sums, weights, out=np.full(sums.shape, np.nan), where=weights > 0)


def _listed(values: Floats) -> list[float | None]:
    return [value if value == value else None for value in values.tolist()]

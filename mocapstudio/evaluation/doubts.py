"""What is wrong with plugins and predictions, over all the clips: bad answers, leaks and missed keys."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from mocapstudio.comparison.audit import leak_warning, missed_keys_warning
from mocapstudio.comparison.protocols import Trial
from mocapstudio.evaluation.options import Options
from mocapstudio.problems import counted, quoted


class Doubts:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.bad_answers: list[tuple[str, str]] = []  # which, and why
        self.off_keys: dict[str, tuple[float, str]] = {}  # by method: the worst miss, and its clip
        self._leaks: dict[str, tuple[set[str], str]] = {}  # what leaked, and the first clip
        self._leaking_clips, self._leaked_frames, self._frames = Counter[str](), Counter[str](), 0
        self._missing_clips = Counter[str]()
        self._warnings: dict[tuple[str, str], list[str]] = defaultdict(list)  # clips, by method and message

    def add(self, clip: str, trials: Mapping[int, Trial]) -> None:
        options = self._options
        for spacing, trial in trials.items():
            task = f"{clip}, {options.spacing_name} {options.shown(spacing)}"
            self.bad_answers += [
                (f"the answer of {quoted(label)} to {task}", cause)
                for label, cause in trial.failures.items()
                if label in options.predictions
            ]
        found = [pair for trial in trials.values() for pair in trial.scores.items()]
        self._frames += sum(trial.scored_frames for trial in trials.values())
        self._leaking_clips.update({label for label, scores in found if scores.leaked})
        self._missing_clips.update({label for label, scores in found if scores.misses_keys})
        for label, scores in found:
            if scores.leaked:
                self._leaks.setdefault(label, (set(), clip))[0].update(scores.leaked)
                self._leaked_frames[label] += max(scores.leaked.values())
            if scores.misses_keys:
                self.off_keys[label] = max(self.off_keys.get(label, (0.0, "")), (scores.worst_on_keys, clip))
            for message in scores.warnings:
                self._warnings[label, message].append(clip)

    def cautions(self, unit: str) -> Iterator[str]:
        for label, (parts, clip) in self._leaks.items():
            frames = f"{self._leaked_frames[label]:,} of {counted(self._frames, 'hidden frame')}"
            yield leak_warning(quoted(label), parts, f"{frames}, {_among(self._leaking_clips[label], clip)}")
        for label, (distance, clip) in self.off_keys.items():
            where = f", {_among(self._missing_clips[label], clip)}"
            yield missed_keys_warning(quoted(label), distance, unit, where)
        for (label, message), clips in self._warnings.items():
            yield f"the answers of {quoted(label)}, {_among(len(set(clips)), clips[0])}: {message}"


def _among(count: int, example: str) -> str:
    return f"in {example}" if count == 1 else f"in {counted(count, 'clip')} such as {example}"

"""The main job: key a clip, run several methods on the same keys, and rank them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from mocapstudio.comparison.audit import key_tolerance, leak_warning, missed_keys_warning
from mocapstudio.comparison.blame import Blame, blame
from mocapstudio.comparison.metrics import METRICS, OF_THE_ORIGINAL, Measurements
from mocapstudio.comparison.options import ScoreOptions, find_body
from mocapstudio.comparison.protocols import Scorer, Trial
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, Choice
from mocapstudio.interpolation.keying import Keying, require_frames_to_score
from mocapstudio.interpolation.methods import BUILT_IN, MethodError
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.up_axis import Axis
from mocapstudio.problems import UsageError, counted, quoted, warn

Class = TypeVar("Class", bound=type)


def _with_every_metric(cls: Class) -> Class:
    """A metric that the class does not spell out is a field of it all the same."""
    for name in METRICS:
        if name not in cls.__annotations__:
            cls.__annotations__[name] = float | None
            setattr(cls, name, None)
    return cls


@dataclass(frozen=True, kw_only=True)
@_with_every_metric
class Score:
    """One method's errors over the scored frames. Lengths are in the comparison's unit, angles in degrees."""

    position_mean: float
    position_rms: float
    position_max: float
    rotation_mean: float
    rotation_max: float
    worst_joint: str  # where and when `position_max` occurs
    worst_frame: int
    # None where there is nothing to measure, such as foot skate with no feet.
    root_relative_mean: float | None = None
    velocity_mean: float | None = None  # a second
    jerk: float | None = None  # a second cubed
    foot_skate: float | None = None  # a frame
    l2q: float | None = None
    l2p: float | None = None
    npss: float | None = None
    passes_through_keys: bool = True
    blame: Blame | None = None  # for `position_max`; None if there is no error
    # By joint, and then by each metric that a joint has.
    joints: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    """`methods` maps each method's name to its score, the lowest mean position error first."""

    keys: tuple[int, ...]
    scored_frames: int
    start: int
    end: int
    unit: str  # "cm", or "file" for the file's own unit
    methods: Mapping[str, Score]
    original: Mapping[str, float | None]  # its own `jerk` and `foot_skate`
    failed: Mapping[str, str]  # why, for each plugin that failed
    body: Mapping[str, Any]  # the unit, root, axes, feet and floor that were given or guessed
    cautions: list[str] = field(default_factory=list)  # of plugins and predictions that leak, or miss keys

    def to_dict(self, per_joint: bool = False) -> dict[str, Any]:
        """What `mocapstudio compare --json` prints."""
        names = [entry.name for entry in fields(Score) if per_joint or entry.name != "joints"]
        methods = {label: {n: getattr(score, n) for n in names} for label, score in self.methods.items()}
        for label, score in self.methods.items():
            methods[label]["blame"] = score.blame and asdict(score.blame)
        return vars(self) | {"keys": list(self.keys), "methods": methods}


def ranked(scores: Mapping[str, Score]) -> dict[str, Score]:
    """Best first. Methods that differ only by rounding error keep the order they came in."""

    def standing(label: str) -> tuple[float, ...]:
        return tuple(
            float(f"{mean:.9g}") for mean in (scores[label].position_mean, scores[label].rotation_mean)
        )

    return {label: scores[label] for label in sorted(scores, key=standing)}


def compare_keyed(
    clip: Clip,
    keying: Keying,
    choices: Sequence[Choice],
    scoring: ScoreOptions,
    others: Mapping[str, Motion] | None = None,
    up: Axis | None = None,
) -> ScoreTable:
    """`others` are motions made in another way, to be scored on the same frames."""
    require_frames_to_score(clip, keying)
    entrants: dict[str, Choice | Motion] = {c.label: c for c in choices}
    for name, motion in (others or {}).items():
        if name in entrants or name == ORIGINAL:
            raise UsageError(f"the name {quoted(name)} is taken; give the prediction another")
        entrants[name] = motion
    body = find_body(clip, keying.start, keying.end, scoring, up)
    scorer = Scorer(clip, keying.start, keying.end, body, translation=scoring.translation)
    blames, unit = {}, "file" if scoring.unit is None else "cm"

    def examine(label: str, motion: Motion, scores: Measurements) -> None:
        keys = None if label == REDUCED else keying.keys  # a reduction has its own
        node = clip.skeleton.index(scores.worst_joint)
        blames[label] = blame(clip, motion, scores.worst_frame, node, keys, scoring.unit)

    trial = scorer.between_keys(keying, entrants, examine)
    original, failures = trial.scores.pop(ORIGINAL), [MethodError(*pair) for pair in trial.failures.items()]
    for failure in failures if trial.scores else failures[:-1]:
        warn(str(failure))
    if not trial.scores:
        raise failures[-1] if failures else UsageError("there is no method to compare")
    declared = {c.label: c.method.passes_through_keys for c in choices if c.method.name in BUILT_IN}
    near = key_tolerance(clip) * body.scale
    names = [clip.skeleton.names[n] for n in body.nodes]
    scores = {
        label: score_of(scores, names, declared.get(label, scores.worst_on_keys <= near))
        for label, scores in trial.scores.items()
    }
    return ScoreTable(
        keys=tuple(keying.keys.tolist()),
        scored_frames=trial.scored_frames,
        start=keying.start,
        end=keying.end,
        unit=unit,
        methods=ranked({label: replace(score, blame=blames[label]) for label, score in scores.items()}),
        original={name: original.metrics[name] for name in OF_THE_ORIGINAL},
        failed=trial.failures,
        body=body.described(),
        cautions=list(_cautions(trial, unit)),
    )


def _cautions(trial: Trial, unit: str) -> Iterator[str]:
    for label, scores in trial.scores.items():
        if scores.leaked:
            where = f"{max(scores.leaked.values()):,} of {counted(trial.scored_frames, 'hidden frame')}"
            yield leak_warning(quoted(label), set(scores.leaked), where)
        if scores.misses_keys:
            yield missed_keys_warning(quoted(label), scores.worst_on_keys, unit)


def score_of(scores: Measurements, joints: Sequence[str] = (), passes_through_keys: bool = True) -> Score:
    """`joints` names the nodes that were scored, if their own figures are wanted."""
    metrics: dict[str, Any] = scores.metrics | {
        name: scores.metrics[name] or 0.0 for name in ("rotation_mean", "rotation_max")
    }
    return Score(
        **metrics,
        worst_joint=scores.worst_joint,
        worst_frame=scores.worst_frame,
        passes_through_keys=passes_through_keys,
        joints={name: {m: values[i] for m, values in scores.joints.items()} for i, name in enumerate(joints)},
    )

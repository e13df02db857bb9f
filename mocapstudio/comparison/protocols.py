"""The two ways to hide frames from the methods and score them: between keys, and in transitions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice, repeat

import numpy as np

from mocapstudio.comparison.audit import Audit
from mocapstudio.comparison.metrics import METRICS, Measurements
from mocapstudio.comparison.normalising import CONTEXT, Spread, training_spread
from mocapstudio.comparison.tally import HISTORY, Stretch, Tally
from mocapstudio.comparison.windows import Windows
from mocapstudio.interpolation.choices import ORIGINAL, Choice, choose
from mocapstudio.interpolation.keying import KeyedMotion, Keying, pose_keys
from mocapstudio.interpolation.methods import DEFAULT_METHOD, MethodError
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.interpolation.splicing import Translated, overlaid
from mocapstudio.maths.arrays import Ints, frozen_ints
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.marker_sets import blanked, bridged, unkeyed
from mocapstudio.problems import MocapError, printable

WINDOW, WINDOW_STEP = 65, 40  # frames
_POSES_AT_ONCE = 20_000  # of single nodes: a stretch that stays in the processor's cache
_MOST_POSES_KEPT = 1_000_000  # of single nodes, in a clip's transforms or in the methods' keys

Examine = Callable[[str, Motion, Measurements], None]  # by label, with its scores


@dataclass
class Trial:
    """What came of one set of keys, or one length of gap."""

    scores: dict[str, Measurements] = field(default_factory=dict)  # the original's among them
    failures: dict[str, str] = field(default_factory=dict)  # the cause, by method
    scored_frames: int = 0
    windows: int = 0
    keys: list[int] = field(default_factory=list)  # only if they were chosen for a tolerance


def window_length(gap: int) -> int:
    return max(WINDOW, CONTEXT + gap + 1)


def window_starts(start: int, end: int, gap: int) -> range:
    """As in the LaFAN1 benchmark, a window stops short of the last frame."""
    return range(start, end + 1 - window_length(gap), WINDOW_STEP)


def window_keys(first: int, gap: int) -> list[int]:
    """The context frames and the target."""
    return [*range(first, first + CONTEXT), first + CONTEXT + gap]


def transition_windows(start: int, end: int, gap: int) -> Windows:
    firsts = window_starts(start, end, gap)
    hidden = np.arange(CONTEXT, CONTEXT + gap * bool(firsts))
    return Windows(firsts, frozen_ints(window_keys(0, gap)), hidden)


def why_not_covered(label: str, motion: object, frames: Ints) -> str | None:
    """Why `motion` cannot be scored on `frames`, or None if it can.

    A motion with `covers`, a first and a last frame, shows the original elsewhere, which is not its own work.
    """
    covers = getattr(motion, "covers", None)
    if covers is None or not len(frames) or covers[0] <= frames[0] <= frames[-1] <= covers[1]:
        return None
    return (
        f"{printable(str(getattr(motion, 'path', None) or label))}: it covers frames {covers[0]} to "
        f"{covers[1]}, and {frames[0]} to {frames[-1]} are scored; --start and --end narrow the range"
    )


def require_cover(motions: Mapping[str, object], frames: Ints) -> None:
    for label, motion in motions.items():
        if cause := why_not_covered(label, motion, frames):
            raise MocapError(cause)


class Scorer:
    """Scores methods on frames `start` to `end` of a clip. `spread` scales L2P; by default it is the clip's.

    `around_plugin` is entered for each call of a plugin, and is given the first key's frame.
    `translation` replaces that of every entrant.
    """

    def __init__(
        self,
        clip: Clip,
        start: int,
        end: int,
        body: Body,
        spread: Spread | None = None,
        around_plugin: Callable[[int], AbstractContextManager[object]] = nullcontext,
        translation: str | None = None,
    ) -> None:
        self.clip, self.start, self.end, self.body = clip, start, end, body
        self._around_plugin, self._translation = around_plugin, translation
        if clip.frame_count * len(clip.skeleton) <= _MOST_POSES_KEPT:
            clip.transforms  # noqa: B018  (worked out once and kept)
        body.described()  # every guess is made now, before the methods take up memory
        with np.errstate(all="ignore"):  # overflow is reported once, by the tally
            spread = spread or training_spread(bridged(clip), start, end, body)
            assert spread is not None
            self._weights = spread.weights(body)

    def between_keys(
        self, keying: Keying, entrants: Mapping[str, Choice | Motion], examine: Examine | None = None
    ) -> Trial:
        """`keying` must leave a frame to score. `examine` sees each entrant's motion before it is let go."""
        require_cover(entrants, frames := keying.scored_frames)
        trial = Trial(scored_frames=len(frames), windows=1 + int((np.diff(frames) > 1).sum()))
        for group in self._groups(keying, {ORIGINAL: self.clip, **entrants}):
            trial.scores |= self._score_group(keying, group, trial.failures, examine)
        return trial

    def _groups(
        self, keying: Keying, entrants: Mapping[str, Choice | Motion]
    ) -> Iterator[dict[str, Choice | Motion]]:
        """Methods share the work on the original, as many at a time as memory allows."""
        group, held = {}, 0
        for label, entrant in entrants.items():
            group[label] = entrant
            if isinstance(entrant, Choice):
                is_dense = isinstance(entrant.method, Plugin)
                held += len(self.clip.skeleton) * (self.clip.frame_count if is_dense else len(keying.keys))
            if held >= _MOST_POSES_KEPT:
                yield group
                group, held = {}, 0
        if group:
            yield group

    def _score_group(
        self,
        keying: Keying,
        group: Mapping[str, Choice | Motion],
        failures: dict[str, str],
        examine: Examine | None,
    ) -> dict[str, Measurements]:
        motions: dict[str, Motion] = {}
        with np.errstate(all="ignore"):
            for label, entrant in group.items():
                try:
                    motions[label] = self._fit(self.clip, keying.keys, entrant, is_original=label == ORIGINAL)
                except MethodError as error:
                    failures[label] = error.cause
            tallies = {label: self._tally() for label in motions}
            audits = self._audits(group, Windows.of_keying(keying))
            for truth in self._stretches(keying):
                for label, motion in motions.items():
                    tallies[label].add(truth, made := motion.at(truth.frames))
                    if label in audits:
                        audits[label].add(truth.poses, made, truth.scored)
            scores = self._scores(tallies, audits)
            for label, motion in motions.items():
                if examine and label != ORIGINAL:
                    examine(label, motion, scores[label])
            return scores

    def _fit(
        self, clip: Clip, keys: Ints, entrant: Choice | Motion, origin: int = 0, is_original: bool = False
    ) -> Motion:
        if not isinstance(entrant, Choice):
            if is_original or not self._translation:
                return entrant
            return Translated(entrant, self._fit(clip, keys, choose(DEFAULT_METHOD)))
        with (
            self._around_plugin(origin + int(keys[0]))
            if isinstance(entrant.method, Plugin)
            else nullcontext()
        ):
            return KeyedMotion(clip, keys, entrant.translated(self._translation))

    def _audits(self, entrants: Mapping[str, object], windows: Windows) -> dict[str, Audit]:
        """For plugins and predictions. A reduction, by contrast, is meant to see every frame."""
        audits = {}
        for label, entrant in entrants.items():
            if isinstance(entrant, Choice) and isinstance(entrant.method, Plugin):
                audits[label] = Audit(self.clip, windows, not (entrant.translation or self._translation))
            elif isinstance(entrant, Sequence) or getattr(entrant, "is_prediction", False):
                audits[label] = Audit(self.clip, windows, not self._translation)
        return audits

    def _scores(self, tallies: Mapping[str, Tally], audits: Mapping[str, Audit]) -> dict[str, Measurements]:
        return {
            label: audits[label].checked(tally.scores(), self.body.scale)
            if label in audits
            else tally.scores()
            for label, tally in tallies.items()
        }

    def _tally(self) -> Tally:
        return Tally(self.body, METRICS, self._weights)

    def _stretches(self, keying: Keying) -> Iterator[Stretch]:
        """From the first key to the last, within the range, cut at keys so that each gap stays whole."""
        keys = keying.keys
        first, last = max(keying.start, int(keys[0])), min(keying.end, int(keys[-1]))
        size, begin = max(_POSES_AT_ONCE // len(self.clip.skeleton), 4 * HISTORY), first
        key_gaps = self.clip.at(keys).gaps if self.clip.skeleton.is_marker_set else None
        while begin <= last:
            stop = min(int(keys[min(int(keys.searchsorted(begin + size)), len(keys) - 1)]), last)
            frames = np.arange(max(begin - HISTORY, first), stop + 1)
            scored = (keys[keys.searchsorted(frames)] != frames) & (frames >= begin)
            poses = blanked(self.clip.at(frames), unkeyed(key_gaps, keys, frames))
            yield Stretch(poses, frames, scored, int(begin - frames[0]), self.body)
            begin = stop + 1

    def _for_each(self, windows: Windows, entrant: Choice | Sequence[Motion]) -> Iterator[Choice | Motion]:
        """What stands for the entrant in each window. A plugin that takes batches answers many at once."""
        if not isinstance(entrant, Choice):
            yield from (entrant[number] for number in range(len(windows.firsts)))
        elif isinstance(plugin := entrant.method, Plugin) and plugin.batch:
            for begin in range(0, len(windows.firsts), plugin.batch):
                batch = windows._replace(firsts=windows.firsts[begin : begin + plugin.batch])
                seen = [pose_keys(window, windows.keys) for window in batch.cut(self.clip)]
                with self._around_plugin(batch.firsts[0] + int(windows.keys[0])):
                    answers = plugin.answering(seen, entrant.settings)
                yield from (replace(entrant, method=answer) for answer in answers)
        else:
            yield from repeat(entrant)

    def scored_motion(self, windows: Windows, first: int, entrant: Choice | Sequence[Motion]) -> Motion:
        """In the window from `first`, and counting from there. It is made as it was for its score."""
        number, size = windows.firsts.index(first), 1
        if not isinstance(entrant, Choice):
            entrant = [entrant[number]]
        elif isinstance(entrant.method, Plugin):
            size = entrant.method.batch or 1
        batch = windows._replace(firsts=windows.firsts[number - number % size :][:size])
        own = next(islice(self._for_each(batch, entrant), number % size, None))
        (window,) = windows._replace(firsts=range(first, first + 1)).cut(self.clip)
        return self._fit(window, windows.keys, own, first)

    def transitions(self, gap: int, entrants: Mapping[str, Choice | Sequence[Motion]]) -> Trial:
        """Each window's context frames and target are a method's only keys. There must be a window.

        A prediction is a motion for each window, whose frames count from that window's first.
        """
        windows = transition_windows(self.start, self.end, gap)
        keys, trial = windows.keys, Trial(scored_frames=windows.scored_count, windows=len(windows.firsts))
        tallies = {label: self._tally() for label in (ORIGINAL, *entrants)}
        audits = self._audits(entrants, windows)
        rows = np.arange(CONTEXT - HISTORY, keys[-1] + 1)
        given = np.isin(rows, keys)
        turns = {label: self._for_each(windows, entrant) for label, entrant in entrants.items()}
        with np.errstate(all="ignore"):
            for first, window in zip(windows.firsts, windows.cut(self.clip), strict=True):
                poses = blanked(window.at(rows), unkeyed(window.at(keys).gaps, keys, rows))
                truth = Stretch(poses, first + rows, ~given, HISTORY, self.body)
                tallies[ORIGINAL].add(truth, truth.poses)
                for label, turn in turns.items():
                    if label in trial.failures:
                        continue
                    try:
                        made = self._fit(window, keys, next(turn), first).at(rows)
                    except MethodError as error:
                        trial.failures[label] = f"in the window from frame {first}, {error.cause}"
                        del tallies[label]
                        continue
                    # A transition is played between the true context and the true target.
                    tallies[label].add(truth, overlaid(made, window, rows, given), first)
                    if label in audits:
                        audits[label].add(poses, made, ~given)
                        audits[label].add_keys(truth.positions[given], made.positions()[given])
            trial.scores = self._scores(tallies, audits)
        return trial

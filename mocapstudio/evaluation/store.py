"""Finished work, kept on disk so that a run resumes and need hold no more than one clip's results.

A file's name is a hash of all that went into it, and it appears whole or not at all. So nothing is ever out
of date, and there is no list of finished work to fall out of step.
"""

import contextlib
import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from mocapstudio.comparison.normalising import Spread
from mocapstudio.comparison.protocols import Trial
from mocapstudio.comparison.replays import Moment, Replay
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.tasks import Facts
from mocapstudio.files.outputs import make_folder
from mocapstudio.formats.files import write_file
from mocapstudio.interpolation.choices import ORIGINAL, Choice
from mocapstudio.interpolation.plugin_loading import file_of, package_of
from mocapstudio.interpolation.plugins import Plugin

FOLDER = ".cache"

_CHECK = 8  # bytes of a hash of the content, in front of it


class Survey(Struct):
    facts: Facts
    spread: Spread | None


class Cell(Struct):
    """One clip at one spacing."""

    facts: Facts
    trial: Trial


Kept = TypeVar("Kept", Survey, Cell, Replay)


def _fingerprint(label: str, choice: Choice, seed: int) -> str:
    if not isinstance(choice.method, Plugin):
        return f"{label} {choice.digest()}".strip()
    file = file_of(choice.method.name)
    # Nothing tells whether a function of the running program has changed.
    source = file.sha256 if file else package_of(choice.method.name) or secrets.token_hex()
    return f"{label} {choice.digest()} {source} {seed}"


class Store:
    def __init__(
        self,
        output: Path,
        options: Options,
        choices: Mapping[str, Choice],
        versions: Mapping[str, str],
        is_published_split: bool,
    ) -> None:
        self._folder = output / FOLDER
        self._shared = options.protocol, options.scoring, options.reading, versions, is_published_split
        self.is_published_split = is_published_split
        self._prints = {ORIGINAL: ORIGINAL} | {
            label: _fingerprint(label, choice, options.seed) for label, choice in choices.items()
        }
        suited = self._prints.get(options.suited, options.suited) if options.tolerance else None
        self._keying = options.start, options.end, options.tolerance, suited
        make_folder(self._folder)

    def sweep(self) -> None:
        """Remove what a killed run was in the middle of writing."""
        for folder in (self._folder, self._folder.parent):
            for file in folder.glob(".mocapstudio-" + "[0-9a-f]" * 8 + "*"):
                with contextlib.suppress(OSError):
                    file.unlink()

    def survey(self, clip: str) -> Survey | None:
        return self._read(self._path(clip), Survey)

    def keep_survey(self, clip: str, survey: Survey) -> None:
        self._write(self._path(clip), survey)

    def cell(self, clip: str, spacing: int, scaling: str, answers: Mapping[str, str]) -> Cell | None:
        """With the results that it has of this run's methods, in their order, and of `answers`.

        Those are the hashes of each prediction's content, so another name or folder changes nothing.
        """
        if (cell := self._read(self._path(clip, spacing, scaling), Cell)) is not None:
            trial, prints = cell.trial, (self._prints | dict(answers)).items()
            trial.scores = {label: trial.scores[key] for label, key in prints if key in trial.scores}
            trial.failures = {label: trial.failures[key] for label, key in prints if key in trial.failures}
        return cell

    def keep_cell(
        self, clip: str, spacing: int, scaling: str, answers: Mapping[str, str], facts: Facts, trial: Trial
    ) -> None:
        """Adds to what other runs found for other methods."""
        path, prints = self._path(clip, spacing, scaling), self._prints | dict(answers)
        earlier = self._read(path, Cell)
        failures = {prints[label]: cause for label, cause in trial.failures.items()}
        scores = {prints[label]: scores for label, scores in trial.scores.items()}
        scores = (earlier.trial.scores if earlier else {}) | scores
        failures = {key: cause for key, cause in failures.items() if key not in scores}
        self._write(path, Cell(facts, replace(trial, scores=scores, failures=failures)))

    def replay(self, clip: str, spacing: int, answers: Mapping[str, str], moment: Moment) -> Replay | None:
        return self._read(self._replay_path(clip, spacing, answers, moment), Replay)

    def keep_replay(
        self, clip: str, spacing: int, answers: Mapping[str, str], moment: Moment, replay: Replay
    ) -> None:
        self._write(self._replay_path(clip, spacing, answers, moment), replay)

    def _replay_path(self, clip: str, spacing: int, answers: Mapping[str, str], moment: Moment) -> Path:
        prints = self._prints | dict(answers)
        return self._path(clip, spacing, moment.frame, moment.first, [prints[m] for m in moment.methods])

    def _path(self, *parts: object) -> Path:
        return (
            self._folder / hashlib.sha256(repr((self._shared, self._keying, parts)).encode()).hexdigest()[:32]
        )

    @staticmethod
    def _read(path: Path, kind: type[Kept]) -> Kept | None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            content = path.read_bytes()
            if hashlib.sha256(content[_CHECK:]).digest()[:_CHECK] == content[:_CHECK]:
                return msgspec.msgpack.decode(content[_CHECK:], type=kind)
        return None

    @staticmethod
    def _write(path: Path, kept: Survey | Cell | Replay) -> None:
        content = msgspec.msgpack.encode(kept)
        write_file(path, hashlib.sha256(content).digest()[:_CHECK] + content)

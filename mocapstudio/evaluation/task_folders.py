"""Where each task lies in a folder of tasks, and its answer in a model's folder."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from mocapstudio.evaluation.inputs import AnswerFile, Entry, entry_for
from mocapstudio.evaluation.options import Options
from mocapstudio.files.answers import answer_among, answer_suffixes, answers_reading, holds_arrays
from mocapstudio.files.folders import is_folder, name_outputs
from mocapstudio.formats.files import located
from mocapstudio.formats.table import format_of, readable
from mocapstudio.problems import MocapError, printable

# What some system's disks refuse in a name; and a leading dot, which would hide it or lead out of the folder.
_UNFIT = re.compile(r'[<>:"\\|?*\x00-\x1f]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_LONGEST = 200  # bytes of one name


def task_stems(entries: Sequence[Entry]) -> list[str]:
    """For each clip, its tasks' place under a spacing's folder, less the extension."""
    names = [PurePosixPath(entry.name) for entry in entries]
    # Clips of one name go by their whole paths, of which only what tells them apart is given away.
    whole = [name for name in names if name.is_absolute() or ":/" in str(name) or ".." in name.parts]
    shared = len(os.path.commonprefix([name.parts[:-1] for name in whole]))  # noqa: RUF071 - by parts
    places = {}
    for number, (name, is_whole) in enumerate(zip(names, map(set(whole).__contains__, names), strict=True)):
        *folders, last = [part for part in name.parts[shared * is_whole :] if part != "/"] or ["clip"]
        if (known := format_of(last)) and known.suffix in (*readable(), ".json"):
            last = last[: -len(known.suffix)] or last
        parts = (part.encode()[:_LONGEST].decode(errors="ignore") for part in (*folders, last))
        places[Path(str(number))] = Path("/".join(_UNFIT.sub("_", part) for part in parts) + ".npz")
    return [place.as_posix() for place in name_outputs(places, Path(), "").values()]


def task_folder(options: Options, spacing: int) -> str:
    return f"{options.spacing_name}-{options.shown(spacing)}"


def find_answers(entries: Sequence[Entry], options: Options) -> None:
    """Gives each entry its `answers`."""
    stems = task_stems(entries)
    for label, path in options.predictions.items():
        folder = _AnswerFolder(Path(path), options, len(entries) * len(options.spacings))
        for entry, stem in zip(entries, stems, strict=True):
            entry.answers |= {(label, spacing): folder.answer(stem, spacing) for spacing in options.spacings}


def find_answer(folder: Path, entries: Sequence[Entry], clip: str, options: Options, spacing: int) -> Path:
    """Of one of the `entries`, by its name."""
    stem = task_stems(entries)[[entry.name for entry in entries].index(clip)]
    found = _AnswerFolder(folder, options, len(entries) * len(options.spacings)).answer(stem, spacing)
    if found.error:
        raise MocapError(located(found.path, None, found.error))
    return found.path


class _AnswerFolder:
    """`FOLDER/every-8/walk.npz`, in any format. With one spacing, `FOLDER/walk.npz` will do too."""

    def __init__(self, path: Path, options: Options, task_count: int) -> None:
        self.path, self._options = path, options
        self._listings: dict[Path, Mapping[str, list[str]]] = {}
        self._is_folder = is_folder(path)
        if not self._is_folder and not (task_count == 1 and os.path.isfile(path)):  # noqa: PTH113
            is_there = os.path.lexists(path)
            cause = (
                "answers to several tasks need a folder" if is_there else "there is no such folder of answers"
            )
            raise MocapError(located(path, None, cause))

    def answer(self, stem: str, spacing: int) -> AnswerFile:
        if not self._is_folder:
            return self._identified(self.path)
        expected = self.path / task_folder(self._options, spacing) / stem
        for place in (expected, self.path / stem)[: 2 if len(self._options.spacings) == 1 else 1]:
            if names := self._listing(place.parent).get(place.name):
                try:
                    return self._identified(answer_among([place.with_name(name) for name in names]))
                except MocapError as error:
                    return AnswerFile(place, error=str(error))
        return AnswerFile(expected.with_name(f"{expected.name}.npz"), error="the answer is missing")

    def _listing(self, folder: Path) -> Mapping[str, list[str]]:
        """The names of its clips, by their stems."""
        if folder not in self._listings:
            self._listings[folder] = by_stem = defaultdict(list)
            suffixes = answer_suffixes()
            for name in sorted(next(os.walk(folder), ("", [], []))[2]):
                stem, suffix = os.path.splitext(name)  # noqa: PTH122
                if suffix.lower() in suffixes:
                    by_stem[printable(stem)].append(name)
        return self._listings[folder]

    def _identified(self, file: Path) -> AnswerFile:
        entry = entry_for("", file)
        if not holds_arrays(file):
            entry.identify(answers_reading(self._options.reading))
        return AnswerFile(
            file, entry.sha256, (entry.content or entry.sha256) + file.suffix.lower(), entry.error
        )

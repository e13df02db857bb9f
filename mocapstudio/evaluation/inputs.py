"""The clips of an evaluation: their names, their hashes, and what each is for."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mocapstudio.document.capture import Reading, file_hash
from mocapstudio.files.folders import find_clips
from mocapstudio.files.opening import open_source
from mocapstudio.files.task_files import is_task
from mocapstudio.formats.files import located, read_bytes
from mocapstudio.parallel.batch import bare
from mocapstudio.problems import MocapError, printable, reason_of, reporting_to, silent

_SUBJECT = re.compile(r"subject_?0*([1-5])(?!\d)", re.I)
_TEST_SUBJECT = "5"


class AnswerFile(NamedTuple):
    """A model's answer to one task, or the `error` that stands in its place."""

    path: Path
    sha256: str = ""
    content: str = ""  # what its scores are kept under
    error: str | None = None


@dataclass
class Entry:
    name: str  # as the results give it
    path: Path
    sha256: str
    is_tested: bool = True
    is_training: bool = False  # whether it adds to L2P's statistics
    error: str | None = None
    content: str = ""  # what its results are kept under
    answers: dict[tuple[str, int], AnswerFile] = field(default_factory=dict)  # by prediction and spacing

    def identify(self, reading: Reading) -> None:
        """Of a file that refers to others, only the motion tells whether it is the same as before."""
        self.content = self.sha256
        if self.error or reading.is_self_contained(self.path):
            return
        with reporting_to(silent):  # its task tells all that
            try:
                clip = open_source(self.path, reading.raw).whole
            except MocapError as error:
                self.error = bare(str(error), self.path)
                return
        digest = hashlib.sha256(repr((self.sha256, clip.skeleton.joints, clip.frame_time)).encode())
        for part in clip.transforms:
            digest.update(b"" if part is None else part.tobytes())
        self.content = digest.hexdigest()


def find_entries(paths: Sequence[Path], reading: Reading, answers: Iterable[str] = ()) -> list[Entry]:
    """In the order of their names, so that the order of the arguments has no say in the bootstrap.

    Tasks, and the folders of `answers`, may lie among the clips.
    """
    named = [Path(os.path.realpath(path)) for path in paths]
    apart = [Path(os.path.realpath(folder)) for folder in answers]
    apart = [folder for folder in apart if not any(path.is_relative_to(folder) for path in named)]
    unread: list[OSError] = []
    places = {
        file: place
        for file, place in find_clips(paths, reading, unreadable=unread.append).items()
        if not is_task(file) and not any(map(Path(os.path.realpath(file)).is_relative_to, apart))
    }
    if not places:
        raise MocapError(located(paths[0], None, "these are tasks or answers; name the clips they came from"))
    uses = Counter(places.values())
    entries = [
        Entry(printable(e.filename), Path(e.filename), "", error=f"the folder cannot be read: {reason_of(e)}")
        for e in unread
    ]
    for file, place in places.items():
        name = (place if uses[place] == 1 else file).as_posix()
        entries.append(entry_for(printable(name), file))
    return sorted(entries, key=lambda entry: (entry.name, os.fspath(entry.path)))


def entry_for(name: str, file: Path) -> Entry:
    entry = Entry(name, file, file_hash(file))
    if not entry.sha256:
        entry.error = "this is not an ordinary file"
        try:
            if not os.path.exists(file) or os.path.isfile(file):  # noqa: PTH110, PTH113 - these never raise
                read_bytes(file, 1 << 32)
        except MocapError as error:
            entry.error = bare(str(error), file)
    return entry


def split_by_subject(entries: Sequence[Entry]) -> str | None:
    """LaFAN1 tests on subject 5, with statistics from subjects 1 to 4. Returns a caution if it cannot."""
    subjects = [found[1] if (found := _SUBJECT.search(entry.name)) else None for entry in entries]
    is_split = _TEST_SUBJECT in subjects and bool(set(subjects) - {_TEST_SUBJECT, None})
    for entry, subject in zip(entries, subjects, strict=True):
        entry.is_tested = not is_split or subject == _TEST_SUBJECT
        entry.is_training = not is_split or subject not in (_TEST_SUBJECT, None)
        if is_split and subject is None:
            entry.error = entry.error or "its name has no subject from 1 to 5"
    if is_split:
        return None
    return (
        "the clips are not named for subjects 1 to 4 and 5, as LaFAN1's are, so every clip is tested and "
        "also gives L2P's statistics; the figures cannot be set beside published ones"
    )

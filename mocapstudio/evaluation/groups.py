"""Which group each clip is in: by its folder, by a pattern on its name, or by a table of labels."""

import itertools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from mocapstudio.evaluation.group_table import Label, read_group_table
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.store import FOLDER
from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.names import in_natural_order
from mocapstudio.formats.table import format_of
from mocapstudio.problems import MocapError, UsageError, counted, printable, quoted, warn

Grouping = PathLike | re.Pattern[str] | Mapping[str, object]

UNGROUPED = "(no group)"

_FOLDER_WORDS = ("folder", "folders", "subfolder", "subfolders")
_TABLE = re.compile(r"(?is)(.*\.(?:csv|tsv|txt|xlsx?|ods))(?::(.+))?")
_MOST_NAMED = 20


def table_in(grouping: Grouping | None) -> tuple[Path, str | None] | None:
    """The file and the column, if `grouping` is `FILE` or `FILE:COLUMN`."""
    if not isinstance(grouping, str | os.PathLike) or str(grouping).lower() in _FOLDER_WORDS:
        return None
    text = os.path.expanduser(grouping)  # noqa: PTH111 - this never raises
    if found := _TABLE.fullmatch(text):
        return Path(found[1]), found[2]
    is_file = isinstance(grouping, os.PathLike) or os.path.isfile(text)  # noqa: PTH113 - nor does this
    return (Path(text), None) if is_file else None


def find_groups(grouping: Grouping, entries: Sequence[Entry]) -> dict[str, str]:
    """By the clip's name. A clip that has no group is named in a warning, and is not among them."""
    if table := table_in(grouping):
        clips = _Clips(entries)
        groups = clips.labelled(read_group_table(*table, clips.has), table[0])
    elif isinstance(grouping, Mapping):
        # None, and the NaN of pandas, are as an empty cell.
        labels = [Label(str(k), str(v), None) for k, v in grouping.items() if v is not None and v == v]
        groups = _Clips(entries).labelled(labels, "group")
    elif isinstance(grouping, str) and grouping.lower() in _FOLDER_WORDS:
        groups = _by_folder(entries)
    elif isinstance(grouping, str | re.Pattern):
        groups = _by_pattern(grouping, entries)
    else:
        raise UsageError(f"--group takes 'folder', a pattern or a CSV file, not {type(grouping).__name__}")
    groups = {clip: tidy for clip, group in groups.items() if (tidy := _tidy(group))}
    if not groups:
        raise UsageError(f"--group gives no clip a group; they have names such as {quoted(entries[0].name)}")
    if without := [entry.name for entry in entries if entry.name not in groups]:
        warn(f"there is no group for {counted(len(without), 'clip')}, shown as {UNGROUPED}: {_some(without)}")
    spellings: dict[str, str] = {}
    for group in dict.fromkeys(groups.values()):
        if (other := spellings.setdefault(group.casefold(), group)) != group:
            warn(f"{quoted(other)} and {quoted(group)} differ only in case, and count as two groups")
    return groups


def in_order(groups: Sequence[str]) -> list[str]:
    """Each once, with subject 2 before subject 10, and the clips without a group last."""
    return sorted(set(groups), key=lambda name: (name == UNGROUPED, in_natural_order(name), name))


def _tidy(text: str) -> str:
    return " ".join(printable(unicodedata.normalize("NFC", text)).split())


def _some(names: Sequence[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return printable(", ".join(names[:_MOST_NAMED])) + more


def _place(entry: Entry) -> Path:
    """A clip that was given loaded has only its name, though it is kept in a file."""
    return Path(os.path.abspath(entry.name if entry.path.parent.name == FOLDER else entry.path))  # noqa: PTH100


def _shared_steps(*paths: Sequence[str]) -> int:
    return len(list(itertools.takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))))


def _by_folder(entries: Sequence[Entry]) -> dict[str, str]:
    folders = {entry.name: _place(entry).parent for entry in entries}
    shared = _shared_steps(*(folder.parts for folder in folders.values()))
    return {name: "/".join(folder.parts[shared:]) or folder.name for name, folder in folders.items()}


def _by_pattern(typed: str | re.Pattern[str], entries: Sequence[Entry]) -> dict[str, str]:
    advice = "--group takes 'folder', a CSV file, or a regular expression such as '^([^_]+)_'"
    try:
        pattern = re.compile(unicodedata.normalize("NFC", typed) if isinstance(typed, str) else typed)
    except (re.error, OverflowError) as error:
        raise UsageError(f"{advice}, and {quoted(str(typed))} is none: {error}") from None
    groups = {}
    for entry in entries:
        name = unicodedata.normalize("NFC", entry.name)
        if found := pattern.search(name.rpartition("/")[2]) or pattern.search(name):
            groups[entry.name] = " ".join(filter(None, found.groups())) if pattern.groups else found[0]
    if not any(groups.values()):
        raise UsageError(
            f"{quoted(pattern.pattern)} matches no clip's name, such as {quoted(entries[0].name)}; {advice}"
        )
    return groups


def _steps(path: str) -> list[str]:
    """From the file up through its folders, as any system or spreadsheet would write them."""
    steps = PurePosixPath(_tidy(path).replace("\\", "/").casefold()).parts[::-1]
    return [step.lstrip("0") if step.isdigit() else step for step in steps] or [""]


class _Clips:
    """Finds clips by name, with or without their suffix and their folders."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._by_file: dict[str, list[tuple[Entry, list[str]]]] = defaultdict(list)
        for entry in entries:
            file, *folders = _steps(_place(entry).as_posix())
            for name in {file, _steps(PurePosixPath(file).stem)[0]}:
                self._by_file[name].append((entry, folders))

    def has(self, typed: str) -> bool:
        return bool(self._namesakes(_steps(typed)[0]))

    def _namesakes(self, file: str) -> list[tuple[Entry, list[str]]]:
        """Labels written for walk.bvh still serve once it is converted to walk.npz."""
        stem = _steps(Path(file).stem)[0] if format_of(Path(file)) else file
        return self._by_file.get(file) or self._by_file.get(stem, [])

    def _fits(self, typed: str) -> dict[str, tuple[bool, int, bool]]:
        """How closely `typed` names each clip that it could. Above the data set, folders may differ."""
        file, *folders = _steps(typed)
        fits = {}
        for entry, own in self._namesakes(file):
            shared = _shared_steps(folders, own)
            if shared >= min(len(folders), entry.name.count("/")):
                is_exact = typed in (entry.name, entry.name.removesuffix(entry.path.suffix))
                fits[entry.name] = is_exact, shared, file == _steps(entry.name)[0]
        return fits

    def labelled(self, labels: Sequence[Label], source: PathLike) -> dict[str, str]:
        """The label that names a clip most closely stands."""
        found: dict[str, list[tuple[tuple[bool, int, bool], Label]]] = defaultdict(list)
        for label in labels:
            for clip, fit in self._fits(label.clip).items():
                found[clip].append((fit, label))
        groups, used = {}, set[Label]()
        for clip, fitting in found.items():
            closest = max(fit for fit, _ in fitting)
            first, *others = (label for fit, label in fitting if fit == closest)
            for other in others:
                if _tidy(other.group) != _tidy(first.group):
                    cause = (
                        f"{quoted(clip)} is in two groups, {quoted(first.group)} and {quoted(other.group)}"
                    )
                    raise MocapError(located(source, other.line, cause))
            groups[clip] = first.group
            used.update([first, *others])
        if groups and (unused := [label.clip for label in labels if label not in used]):
            warn(
                located(
                    source, None, f"there is no clip for {counted(len(unused), 'label')}: {_some(unused)}"
                )
            )
        return groups

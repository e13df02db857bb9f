"""The record of an evaluation, from which the same numbers come again."""

import contextlib
import os
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from mocapstudio.document.capture import file_hash
from mocapstudio.document.json_files import read_json
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.presentation import Presentation
from mocapstudio.files.folders import find_clips
from mocapstudio.formats.files import located
from mocapstudio.interpolation.choices import Choice, choose, is_registered
from mocapstudio.interpolation.plugin_loading import file_of, package_of
from mocapstudio.parallel.transfer import code_digest
from mocapstudio.problems import MocapError, UsageError, near_match, printable, quoted, warn

NAME = "manifest.json"
FORMAT, VERSION = "mocapstudio evaluation manifest", 2


class ClipRecord(Struct, kw_only=True, omit_defaults=True):
    name: str
    path: str  # from the manifest's folder
    sha256: str
    error: str | None = None  # why it was skipped
    frames: int | None = None
    start: int | None = None
    end: int | None = None
    fps: float | None = None
    body: dict[str, str | float | list[str]] | None = None
    cleaning: dict[str, Any] | None = None  # with its own cutoff and cycle
    answers: dict[str, list[str]] = {}  # by prediction, the hash of its answer at each spacing; '' for none


class PluginRecord(Struct, kw_only=True, omit_defaults=True):
    file: str | None = None  # from the manifest's folder
    sha256: str | None = None
    package: str | None = None


class Manifest(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    versions: dict[str, str]
    options: Options
    presentation: Presentation = Presentation()
    cleaning: dict[str, Any] | None = None
    plugins: dict[str, PluginRecord]  # by method
    weights: dict[str, str] = {}  # the hash of each user's file, by label
    option_files: dict[str, dict[str, str]] = {}  # where those are from the manifest's folder, by option
    clips: list[ClipRecord]
    cautions: list[str]
    failed_methods: dict[str, str]
    results_sha256: str


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("mocapstudio", "numpy", "numba")}
    return packages | {"python": platform.python_version(), "code": code_digest()}


def relative(path: Path, folder: Path) -> str:
    try:
        text = os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
    except ValueError:  # on another drive
        text = os.path.realpath(path)
    return Path(text).as_posix()


def plugin_record(name: str, folder: Path) -> PluginRecord:
    if file := file_of(name):
        return PluginRecord(file=relative(file.path, folder), sha256=file.sha256)
    return PluginRecord(package=package_of(name))


def answer_hashes(entry: Entry, options: Options) -> dict[str, list[str]]:
    return {
        label: [entry.answers[label, spacing].sha256 for spacing in options.spacings]
        for label in options.predictions
    }


def portable(options: Options, folder: Path) -> Options:
    """As a manifest in `folder` records them."""
    predictions = {label: relative(Path(path), folder) for label, path in options.predictions.items()}
    return structs.replace(options, predictions=predictions)


def recorded_options(manifest: Manifest, path: Path, moved: Mapping[str, str]) -> Options:
    """`moved` says where some predictions' answers are now."""
    recorded = manifest.options.predictions
    for label in moved.keys() - recorded.keys():
        cause = f"its run has no prediction {quoted(label)}{near_match(label, recorded)}"
        raise UsageError(located(path, None, cause))
    folders = {label: os.path.normpath(path.resolve().parent / place) for label, place in recorded.items()}
    for label, folder in folders.items():
        if label not in moved and not os.path.exists(folder):  # noqa: PTH110 - this never raises
            cause = f"the answers of {quoted(label)} are not in {printable(folder)} (--prediction says where)"
            raise MocapError(located(path, None, cause))
    return structs.replace(manifest.options, predictions=folders | dict(moved))


def check_answers(manifest: Manifest, path: Path, entries: Sequence[Entry]) -> None:
    for entry, clip in zip(entries, manifest.clips, strict=True):
        for label, hashes in clip.answers.items():
            for spacing, then in zip(manifest.options.spacings, hashes, strict=False):
                if (answer := entry.answers.get((label, spacing))) and answer.sha256 != then:
                    state = "is new" if not then else "has changed" if answer.sha256 else "is missing"
                    raise MocapError(located(path, None, f"the answer {printable(str(answer.path))} {state}"))


def read_manifest(path: Path) -> Manifest:
    return read_json(path, Manifest, FORMAT, VERSION)


def recorded_entries(manifest: Manifest, path: Path, also_search: Sequence[Path]) -> list[Entry]:
    """The very clips of `manifest`, where it says or else, by their content, in `also_search`."""
    for name, now in versions().items():
        if (then := manifest.versions.get(name, "")) != now:
            change = "mocapstudio's code has changed" if name == "code" else f"{name} was {then} and is {now}"
            warn(located(path, None, f"{change}, so the last digits may differ"))
    elsewhere = (
        {file_hash(file): file for file in find_clips(also_search, manifest.options.reading)}
        if also_search
        else {}
    )
    entries = []
    for clip in manifest.clips:
        file = Path(os.path.normpath(path.resolve().parent / clip.path))
        found = (
            file if clip.sha256 and file_hash(file) == clip.sha256 else elsewhere.get(clip.sha256 or "none")
        )
        if found is None and clip.error is None:
            state = "has changed" if file_hash(file) else "is missing"
            cause = f"the clip {printable(str(file))} {state}; name a folder that holds it after the manifest"
            raise MocapError(located(path, None, cause))
        entries.append(Entry(clip.name, found or file, clip.sha256, error=None if found else clip.error))
    return entries


def recorded_choice(manifest: Manifest, path: Path, label: str) -> Choice:
    """With its files where the manifest says, if those that its options name from here are not the run's."""
    choice, places = choose(label), manifest.option_files.get(label, {})
    files = {name: Path(os.path.normpath(path.resolve().parent / place)) for name, place in places.items()}
    with contextlib.suppress(MocapError):
        if not files or choice.digest() == manifest.weights.get(label):
            return choice
    return choice.reading(files) if all(map(os.path.exists, files.values())) else choice


def recorded_choices(manifest: Manifest, path: Path) -> dict[str, Choice]:
    """The very methods of `manifest`, by label."""
    _check_plugins(manifest, path)
    choices = {label: recorded_choice(manifest, path, label) for label in manifest.options.methods}
    for label, choice in choices.items():
        if label in manifest.weights and choice.digest() != manifest.weights[label]:
            files = ", ".join(map(str, choice.files.values())) or f"of {label}"
            raise MocapError(located(path, None, f"the weights {printable(files)} have changed since"))
    return choices


def _check_plugins(manifest: Manifest, path: Path) -> None:
    """A manifest may come from anyone, so it never has a file run."""
    for name, record in manifest.plugins.items():
        if record.file is not None and not is_registered(name):
            file = printable(os.path.normpath(path.parent / record.file))
            raise MocapError(located(path, None, f"method {quoted(name)} needs --plugin {file}"))
        now = plugin_record(choose(name).method.name, path.parent)
        if (now.sha256, now.package) != (record.sha256, record.package):
            raise MocapError(located(path, None, f"the plugin of method {quoted(name)} has changed since"))

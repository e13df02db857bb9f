"""What goes with a task to a process that may share no files with this one: its clip, plugins and weights."""

import contextlib
import functools
import hashlib
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import files_read
from mocapstudio.formats.files import read_bytes, reading_copies
from mocapstudio.formats.scratch import lasting_folder, scratch_folder
from mocapstudio.formats.table import input_format
from mocapstudio.interpolation import plugin_loading
from mocapstudio.interpolation.choices import Choice, choose, joint_digest
from mocapstudio.interpolation.plugins import Plugin, register
from mocapstudio.learned.weights import SHIPPED
from mocapstudio.parallel.option_files import OptionFile
from mocapstudio.problems import MocapError, quoted

_MAX_BYTES = 4 << 30

_installing = threading.Lock()
_hashes_here: dict[str, str] = {}  # by the sender's, which can differ if it had imported more helpers
_last_read: dict[Path, str] = {}  # the hash of each option's file when the plugins here last had it


@functools.cache
def code_digest() -> str:
    """Tells two checkouts apart, where a version number would not."""
    files = [*sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix), SHIPPED]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files).replace(b"\r\n", b"\n")).hexdigest()


class InputFile(NamedTuple):
    """An input file. If it has to travel, with its content and that of the files that are read with it."""

    path: Path
    contents: dict[Path, bytes] | None = None  # by absolute path

    @classmethod
    def packed(cls, path: Path, reading: Reading) -> "InputFile":
        files: list[Path | None] = files_read([path], reading) if input_format(path).read else [path]
        if reading.onto and Path(reading.onto) not in files:  # the worker must come to the same refusal
            files += filter(_is_file, files_read([Path(reading.onto)], Reading()))
        files += filter(_is_file, reading.files.values())
        # Links are not to be followed.
        places = {Path(os.path.abspath(file)): file for file in files if file}  # noqa: PTH100
        return cls(
            next(iter(places)), {place: read_bytes(file, _MAX_BYTES) for place, file in places.items()}
        )

    @contextlib.contextmanager
    def opened(self) -> Iterator[Path]:
        if self.contents is None:
            yield self.path
            return
        with scratch_folder() as folder:
            # They keep their folders, so each finds its own companions, and two of one name stay apart.
            copies = {
                place: Path(folder, re.sub(r"\W", "", place.drive), *place.parts[1:])
                for place in self.contents
            }
            for place, copy in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self.contents[place])
            with reading_copies(copies):
                yield copies[self.path]


def _is_file(path: Path | None) -> bool:
    return path is not None and os.path.isfile(path)  # noqa: PTH113 - it raises nothing


class _PackedPlugin(NamedTuple):
    path: Path
    sha256: str
    sources: dict[str, bytes]


class MethodBundle(NamedTuple):
    """What a worker needs to have the same methods as the process that sent it."""

    code: str
    files: tuple[_PackedPlugin, ...]
    packages: dict[str, str]  # of installed plugins, by method
    functions: dict[str, Plugin]  # those that the running program itself registered
    option_files: dict[str, dict[str, OptionFile]]  # by label, then by option

    @classmethod
    def for_methods(cls, choices: Iterable[Choice] | Mapping[str, Choice]) -> "MethodBundle":
        """A mapping gives their labels, for choices whose files are no longer where those say."""
        files, packages, functions = {}, {}, {}
        labelled = choices if isinstance(choices, Mapping) else {choice.label: choice for choice in choices}
        for plugin in (choice.method for choice in labelled.values() if isinstance(choice.method, Plugin)):
            if file := plugin_loading.file_of(plugin.name):
                files[file.path] = _PackedPlugin(file.path, file.sha256, file.sources)
            elif package := plugin_loading.package_of(plugin.name):
                packages[plugin.name] = package
            else:
                functions[plugin.name] = plugin
        hashed = functools.cache(OptionFile.of)
        named = {
            label: {name: hashed(file) for name, file in choice.files.items()}
            for label, choice in labelled.items()
            if choice.files
        }
        return cls(code_digest(), tuple(files.values()), packages, functions, named)

    @property
    def digests(self) -> dict[str, str]:
        """By label, for each method that reads files."""
        return {
            label: joint_digest(file.sha256 for file in files.values())
            for label, files in self.option_files.items()
        }

    @property
    def files_named(self) -> set[OptionFile]:
        return {file for files in self.option_files.values() for file in files.values()}

    @property
    def has_plugins(self) -> bool:
        return bool(self.files or self.packages or self.functions)

    def installed(self, labels: Iterable[str]) -> dict[str, Choice]:
        """The methods so labelled, with their plugins loaded in this process."""
        if self.code != code_digest():
            raise WorkerError("a worker has another mocapstudio than this one; install the same on all")
        with _installing:
            try:
                needed = {_hashes_here.get(file.sha256, file.sha256) for file in self.files}
                # A plugin may keep the model that it loaded from a name which now holds other weights.
                is_stale = any(_last_read.get(f.path, f.sha256) != f.sha256 for f in self.files_named)
                _last_read.update({file.path: file.sha256 for file in self.files_named})
                if (is_stale and needed) or not needed <= plugin_loading.loaded_hashes():
                    plugin_loading.forget_plugin_files()
                    for file in self.files:
                        _hashes_here[file.sha256] = plugin_loading.load_plugin_file(_on_disk(file)).sha256
                for name, plugin in self.functions.items():
                    register(plugin.function, name, plugin.batch)
                for name, package in self.packages.items():
                    if plugin_loading.package_of(choose(name).method.name) != package:
                        raise MocapError(f"method {quoted(name)} needs the package {package}")
                return {label: self._choice(label) for label in labels}
            except MocapError as error:
                raise WorkerError(f"on a worker, {error}") from None

    def _choice(self, label: str) -> Choice:
        choice = choose(label)
        files, typed = self.option_files.get(label, {}), choice.files
        return choice.reading({name: file.found(typed.get(name, file.path)) for name, file in files.items()})


class WorkerError(MocapError):
    """A worker is unfit for any task, so the whole job stops."""


def _on_disk(file: _PackedPlugin) -> Path:
    """The plugin's own place if this machine has it, since it may read weights beside it; or else a copy."""
    with contextlib.suppress(OSError):
        if all((file.path.parent / name).read_bytes() == source for name, source in file.sources.items()):
            return file.path
    folder = lasting_folder()
    for name, source in file.sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(source)
    return folder / file.path.name

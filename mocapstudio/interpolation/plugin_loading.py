"""Finding plugins: in the files that a user names, and in installed packages' entry points."""

import contextlib
import hashlib
import importlib
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from mocapstudio.interpolation.methods import METHODS, MethodError
from mocapstudio.interpolation.plugins import Plugin, guarded, plugin_name, register
from mocapstudio.problems import MocapError, printable, quoted, reason_of, warn

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "mocapstudio.methods"


@dataclass(frozen=True, eq=False)
class PluginFile:
    path: Path  # absolute
    sources: dict[str, bytes]  # the file and the modules beside it that it imported, by relative path
    methods: tuple[Plugin, ...]

    @property
    def sha256(self) -> str:
        """The file's own hash if it stands alone, or else one that covers its helpers too."""
        return hashlib.sha256(b"\0".join(self.sources[name] for name in sorted(self.sources))).hexdigest()


_files: dict[Path, PluginFile] = {}
_versions: dict[str, str] = {}  # of the package that each installed method came from
_added_folders: list[str] = []
_broken: set[str] = set()
_loading = threading.RLock()


def load_plugin_file(given: str | os.PathLike[str]) -> PluginFile:
    """Run a Python file, whose functions marked `@mocapstudio.method` become methods."""

    def failure(cause: str) -> MocapError:
        return MocapError(f"{printable(os.fspath(given))}: the plugin cannot be loaded: {cause}")

    try:
        path = Path(given).resolve()
        source = path.read_bytes()
    except (OSError, ValueError) as error:
        raise failure(reason_of(error)) from None
    with _loading:
        known = _files.get(path)
        if (
            known
            and known.sources[path.name] == source
            and all(METHODS.get(m.name) is m for m in known.methods)
        ):
            return known
        before = dict(METHODS)
        try:
            _run(path, source, failure)
            methods = tuple(
                m for m in METHODS.values() if isinstance(m, Plugin) and before.get(m.name) is not m
            )
            if not methods:
                raise failure("no function in it is marked @mocapstudio.method")
            for other in _files.values():
                for theirs in other.methods if other.path != path else ():
                    if before.get(theirs.name) is theirs and METHODS[theirs.name] is not theirs:
                        raise failure(f"{other.path} has a method {quoted(theirs.name)} too")
        except MocapError:
            for name in set(METHODS) - set(before):
                del METHODS[name]
            METHODS.update(before)
            raise
        _files[path] = PluginFile(path, _helpers(path) | {path.name: source}, methods)
        return _files[path]


def _run(path: Path, source: bytes, failure: Callable[[str], MocapError]) -> None:
    """From the source and never a .pyc, which can miss an edit made within the second."""
    module = ModuleType(f"mocapstudio_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that a file beside it hides no library
        _added_folders.append(str(path.parent))
    importlib.invalidate_caches()
    with guarded(failure):
        exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)


def _helpers(path: Path) -> dict[str, bytes]:
    """The loaded modules that were found through the plugin's folder."""
    found, folder = {}, str(path.parent)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(folder) and name.partition(".")[0] != "mocapstudio":
            stem = name.replace(".", "/")
            for place in (f"{stem}.py", f"{stem}/__init__.py"):
                if Path(file) == path.parent / place and Path(file).is_file():
                    found[place] = Path(file).read_bytes()
    return found


def loaded_hashes() -> set[str]:
    return {file.sha256 for file in _files.values() if all(METHODS.get(m.name) is m for m in file.methods)}


def forget_plugin_files() -> None:
    """So that a process which outlives a job loads the next job's plugins and their helpers afresh."""
    with _loading:
        for path, file in _files.items():
            for plugin in file.methods:
                METHODS.pop(plugin.name, None)
            for place in _helpers(path):
                sys.modules.pop(place.removesuffix(".py").removesuffix("/__init__").replace("/", "."), None)
        for folder in _added_folders:
            with contextlib.suppress(ValueError):
                sys.path.remove(folder)
        _files.clear()
        _added_folders.clear()


def file_of(name: str) -> PluginFile | None:
    """The file that a registered method came from, if any."""
    return next((f for f in _files.values() if any(m is METHODS.get(name) for m in f.methods)), None)


def package_of(name: str) -> str | None:
    """The name and version of the package whose entry point gave a registered method, if any."""
    return None if file_of(name) else _versions.get(name)


def installed_plugins() -> dict[str, "EntryPoint"]:
    """The entry points by method name. Nothing is imported from them."""
    from importlib.metadata import entry_points

    return dict(sorted({plugin_name(e.name): e for e in entry_points(group=ENTRY_POINTS)}.items()))


def load_installed_plugin(name: str, entry: "EntryPoint") -> None:
    with _loading, guarded(lambda cause: MethodError(name, f"its entry point cannot be loaded: {cause}")):
        before = dict(METHODS)
        function = entry.load()
        if not callable(function):
            raise MocapError(f"{entry.value} is not a function")
        marked = {a: m for a, m in METHODS.items() if isinstance(m, Plugin) and m.function is function}
        for alias in marked.keys() - before.keys():  # a decorator on it must not enter it twice
            del METHODS[alias]
        register(function, name, max((plugin.batch for plugin in marked.values()), default=0))
        _versions[name] = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value


def load_installed_plugins() -> None:
    """Register the methods of every installed package. One that fails gets a warning, once."""
    for name, entry in installed_plugins().items():
        if not isinstance(METHODS.get(name), Plugin) and name not in _broken:
            try:
                load_installed_plugin(name, entry)
            except MethodError as error:
                _broken.add(name)
                warn(str(error))

"""Arguments as Python gives them or as the command line types them, brought to one form."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import structs

from mocapstudio.document.capture import STEPS_OF_CLEAN, Reading
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.key_lists import keys_or_file
from mocapstudio.interpolation.choices import Choice, MethodLike, choose
from mocapstudio.interpolation.methods import METHODS
from mocapstudio.interpolation.options import files_under
from mocapstudio.interpolation.plugin_loading import load_plugin_file

Function = TypeVar("Function", bound=Callable[..., Any])

Names = str | Iterable[str]
Methods = MethodLike | Iterable[MethodLike]
Paths = PathLike | Iterable[PathLike]
Frames = PathLike | int | Iterable[int | PathLike]  # numbers, texts such as '1,10,20-90:10', or files

# `Reading` holds these in one form, and takes them in several.
_PAIRS = PathLike | Mapping[str, str | None] | Iterable[Iterable[str | None]] | None
_AS_GIVEN = {
    **{"filter": float | str | None, "animation": str | int | None},
    **{"skeleton": PathLike | None, "onto": PathLike | None, "rename": _PAIRS, "map": _PAIRS},
}


def reads_clips(function: Function) -> Function:
    """Spells a function's `**reading` out as the fields of `Reading`, for `help` and for checking calls."""
    signature = inspect.signature(function)
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
    added = [
        inspect.Parameter(
            entry.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=entry.default,
            annotation=_AS_GIVEN.get(entry.name, entry.type),
        )
        for entry in structs.fields(Reading)
        if entry.name not in (*signature.parameters, *STEPS_OF_CLEAN, function.__name__)
    ]
    function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return function


def listed(given: Any) -> list[Any]:
    """One thing or many, as a list. None is none."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return list(given) if is_many else [] if given is None else [given]


def unit_text(unit: str | float | None) -> str | None:
    return None if unit is None else str(unit)


def key_frames(given: Frames | None) -> tuple[list[int] | None, list[PathLike]]:
    """The frames, and any files that they may have come from."""
    frames, files = list[int](), list[PathLike]()
    for item in listed(given):
        is_text = isinstance(item, str | os.PathLike)
        frames += keys_or_file(os.fspath(item)) if is_text else [item]
        files += [item] * is_text
    return None if given is None else frames, files


def method_files(choices: Iterable[Choice], plugins: Paths | None) -> list[PathLike | None]:
    """The plugins and all that the methods' options name, which no output may replace."""
    named = (path for choice in choices for path in choice.files.values())
    return [*listed(plugins), *(file for path in named for file in files_under(path).values())]


@contextlib.contextmanager
def method_names(methods: Methods | None, plugins: Paths | None) -> Iterator[list[str] | None]:
    """Loads the plugin files, and gives texts for the methods. A bare function is a method just meanwhile."""
    for file in listed(plugins):
        load_plugin_file(file)
    names, lent = [], []
    try:
        for given in listed(methods):
            if not isinstance(given, str):
                method = choose(given).method
                lent += [method.name] * (method.name not in METHODS)
                METHODS[method.name], given = method, method.name
            names.append(given)
        yield None if methods is None else names
    finally:
        for name in lent:
            METHODS.pop(name, None)

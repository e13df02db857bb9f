"""A method with its options set, and the text `name:option=value` that users choose one with."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mocapstudio.interpolation.methods import METHODS, WEIGHTS, Learned, Method, Option, Setting, weights_file
from mocapstudio.interpolation.plugin_loading import (
    installed_plugins,
    load_installed_plugin,
    load_installed_plugins,
)
from mocapstudio.interpolation.plugins import KeyPoses, plugin_for
from mocapstudio.problems import UsageError, near_match, quoted

# The source motion and its reduction, where they are listed among methods.
ORIGINAL, REDUCED = "original", "reduced"
# What may stand in for any method's own translations.
TRANSLATIONS = ("linear", "cubic", "original")

MethodLike = str | Callable[[KeyPoses], Any]

# A file's name keeps its case, and may hold spaces, commas and colons, so it runs up to its extension.
_FILE = re.compile(rf"""(?<={WEIGHTS.name})\s*=\s*(["']?)(.*?\.npz)\1(?=$|[\s,;:])""", re.I | re.S)
_HIDDEN_FILE = re.compile(r"\0([0-9a-f]+)\0")

_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Choice:
    method: Method
    given: tuple[tuple[str, Setting], ...] = ()
    translation: str | None = None  # one of TRANSLATIONS, or None for the method's own

    @property
    def label(self) -> str:
        """The choice as users type it, and as results name it."""
        options = (f"{name}={typed_setting(value)}" for name, value in self.given)
        translation = [f"translation={self.translation}"] if self.translation else []
        return ":".join([self.method.name, *options, *translation])

    def translated(self, translation: str | None) -> "Choice":
        """With this translation, unless it has one of its own."""
        return replace(self, translation=self.translation or translation)

    @property
    def settings(self) -> dict[str, Setting]:
        return {option.name: option.default for option in self.method.options} | dict(self.given)

    @property
    def file(self) -> Path | None:
        """The user's file that the method reads, if any."""
        return weights_file(self.settings)

    def reading(self, file: Path) -> "Choice":
        """With `file` in place of that one."""
        return replace(self, given=tuple((dict(self.given) | {WEIGHTS.name: str(file)}).items()))


def typed_setting(value: Setting) -> str:
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def _hiding_files(text: str) -> str:
    """With each file's name in hexadecimal, so that it survives being split and put in lower case."""
    return _FILE.sub(lambda found: f"=\0{found[2].encode(errors='surrogatepass').hex()}\0", text)


def _showing_files(text: str) -> str:
    return _HIDDEN_FILE.sub(lambda found: bytes.fromhex(found[1]).decode(errors="surrogatepass"), text)


def _pieces(text: str) -> list[str]:
    pieces = re.split(r"[:,](?=\s*[^\W\d])", _hiding_files(text).lower())
    return [_showing_files(piece.strip()) for piece in pieces]


def is_registered(label: str) -> bool:
    """Whether `choose` knows this method already, and so would load no plugin to find it."""
    return _pieces(label)[0].replace("_", "-") in METHODS


def _method(typed: str) -> Method:
    if (name := typed.replace("_", "-")) not in METHODS:
        installed = installed_plugins()
        if name not in installed:
            known = list(dict.fromkeys([*METHODS, *installed]))
            hint = near_match(name, known) or f" (the methods are {', '.join(known)}; --plugin adds yours)"
            raise UsageError(f"there is no method {quoted(typed)}{hint}")
        load_installed_plugin(name, installed[name])
    return METHODS[name]


def checked_translation(text: str | None) -> str | None:
    if text is not None and text not in TRANSLATIONS:
        raise UsageError(f"translation is linear, cubic or original, not {quoted(text)}")
    return text


def choose(text: MethodLike) -> Choice:
    """The method that `text` names, such as 'euler-cardinal:tension=0.5:unwrap=false'.

    If it names an installed plugin, that is loaded. A function is taken as a plugin.
    """
    if callable(text):
        return Choice(plugin_for(text))
    if not isinstance(text, str):
        raise UsageError(f"a method is a name or a function, not {type(text).__name__}")
    name, *settings = _pieces(text)
    method, translation = _method(name), None
    options = {option.name: option for option in method.options}
    given = {}
    for setting in settings:
        key, _, value = (piece.strip() for piece in setting.partition("="))
        if key == "translation":
            translation = checked_translation(value)
            continue
        if key not in options:
            hint = near_match(key, [*options, "translation"]) or f" (it has {', '.join(options) or 'none'})"
            raise UsageError(f"{method.name} has no option {quoted(key)}{hint}")
        given[key] = _option_value(options[key], value)
    return Choice(method, tuple(given.items()), translation)


def _option_value(option: Option, text: str) -> Setting:
    if isinstance(option.default, str):
        if not text.lower().endswith(".npz"):
            raise UsageError(f"{option.name} is the name of a .npz file, not {quoted(text)}")
        return text
    if isinstance(option.default, bool):
        if text not in _TRUTH:
            raise UsageError(f"{option.name} is true or false, not {quoted(text)}")
        return _TRUTH[text]
    try:
        if option.low <= (value := float(text.replace(",", "."))) <= option.high:
            return value
    except ValueError:
        pass
    raise UsageError(f"{option.name} is a number from {option.low:g} to {option.high:g}, not {quoted(text)}")


def split_methods(methods: str | Iterable[str]) -> list[str]:
    """One text for each method in a list, or in a text such as 'quat-slerp, euler-cardinal:tension=0,5'."""
    texts: list[str] = []
    for listed in [methods] if isinstance(methods, str) else methods:
        for piece in filter(
            None, re.split(r"[,;\s]+", re.sub(r"\s*([:=])\s*", r"\1", _hiding_files(listed)))
        ):
            # After a comma, a second option or the rest of a decimal belongs to the method before.
            continues = piece.isdigit() or "=" in piece.partition(":")[0]
            if continues and texts and ":" in texts[-1]:
                texts[-1] += "," + piece
            else:
                texts.append(piece)
    if not texts:
        raise UsageError(f"no method is named (the methods are {', '.join(METHODS)})")
    return list(map(_showing_files, texts))


def choose_all(methods: str | Iterable[str] | None) -> tuple[Choice, ...]:
    """The methods listed, each once. None, or 'all', is every method, plugins included."""
    texts = ["all"] if methods is None else split_methods(methods)
    if "all" in map(str.lower, texts):
        load_installed_plugins()
    choices = [
        choose(name) for text in texts for name in (list(METHODS) if text.lower() == "all" else [text])
    ]
    for choice in choices:  # not in `choose`, since a document must open even if its weights have gone
        if choice.file and isinstance(choice.method, Learned):
            choice.method.weights(choice.settings)
    return tuple({choice.label: choice for choice in choices}.values())

"""A method with its options set, and the text `name:option=value` that users choose one with."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

from mocapstudio.interpolation.methods import METHODS, WEIGHTS, Learned, Method
from mocapstudio.interpolation.options import Setting, digest_of
from mocapstudio.interpolation.plugin_loading import (
    installed_plugins,
    load_installed_plugin,
    load_installed_plugins,
)
from mocapstudio.interpolation.plugins import KeyPoses, Plugin, plugin_for
from mocapstudio.problems import UsageError, near_match, quoted

# The source motion and its reduction, where they are listed among methods.
ORIGINAL, REDUCED = "original", "reduced"
# What may stand in for any method's own translations.
TRANSLATIONS = ("linear", "cubic", "original")

MethodLike = str | Callable[[KeyPoses], Any]

# An option's value keeps its case. A file's name may hold spaces and colons, so it runs up to its extension.
_VALUE = re.compile(
    rf"""(?<=\w)\s*=\s*(
        "[^"]*" | '[^']*'
        | (?<={WEIGHTS.name}=) (?:(?!{WEIGHTS.name}=).)*? \.npz
        | (?!(?:[-+.\d]+|true|false)\s) [^,;=]* \.[a-z]\w*
        | [^\s,;]*?
    )(?=$ | [\s,;] | :\s*[^\W\d][\w-]*\s*=)""",
    re.I | re.S | re.X,
)
_HIDDEN_VALUE = re.compile(r"\0([0-9a-f]*)\0")


@dataclass(frozen=True)
class Choice:
    method: Method
    given: tuple[tuple[str, Setting], ...] = ()
    translation: str | None = None  # one of TRANSLATIONS, or None for the method's own

    @property
    def label(self) -> str:
        """The choice as users type it, and as results name it."""
        options = (f"{name}={_spelled(name, value)}" for name, value in self.given)
        translation = [f"translation={self.translation}"] if self.translation else []
        return ":".join([self.method.name, *options, *translation])

    def translated(self, translation: str | None) -> "Choice":
        """With this translation, unless it has one of its own."""
        return replace(self, translation=self.translation or translation)

    @property
    def settings(self) -> dict[str, Setting]:
        defaults = {o.name: o.default for o in self.method.options if o.default is not None}
        return defaults | dict(self.given)

    @property
    def files(self) -> dict[str, Path]:
        """The user's files that the method reads, by the option that names each."""
        options = ((self.method.option(name), value) for name, value in self.settings.items())
        return {option.name: file for option, value in options if option and (file := option.file(value))}

    def reading(self, files: Mapping[str, Path]) -> "Choice":
        """With these files in place of those."""
        moved = {name: str(file) for name, file in files.items() if file != self.files.get(name)}
        return replace(self, given=tuple((dict(self.given) | moved).items()))

    def digest(self) -> str:
        """Of the content of its files; empty if it has none."""
        return joint_digest(map(digest_of, self.files.values()))


def joint_digest(digests: Iterable[str]) -> str:
    joined = "".join(each := list(digests))
    return hashlib.sha256(joined.encode()).hexdigest() if len(each) > 1 else joined


def typed_setting(value: Setting | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return str(value).lower().removesuffix(".0")


def _spelled(name: str, value: Setting) -> str:
    """In quotes, if it would not otherwise be read back whole."""
    text = typed_setting(value)
    found = _VALUE.search(f"{name}={text}")
    if found and found[1] == text == _unquoted(text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _hiding_values(text: str) -> str:
    """With each option's value in hexadecimal, so that it survives being split and put in lower case."""
    text = text.replace("\0", "")
    return _VALUE.sub(lambda found: f"=\0{found[1].encode(errors='surrogatepass').hex()}\0", text)


def _showing_values(text: str) -> str:
    return _HIDDEN_VALUE.sub(lambda found: bytes.fromhex(found[1]).decode(errors="surrogatepass"), text)


def _pieces(text: str) -> list[str]:
    pieces = re.split(r"[:,](?=\s*[^\W\d])", _hiding_values(text).lower())
    return [_showing_values(piece.strip()) for piece in pieces]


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
    given = {}
    for setting in settings:
        key, _, value = (piece.strip() for piece in setting.partition("="))
        if key == "translation":
            translation = checked_translation(_unquoted(value).lower())
            continue
        if (option := method.option(key)) is None:
            known = [option.name for option in method.options]
            hint = near_match(key, [*known, "translation"]) or f" (it has {', '.join(known) or 'none'})"
            raise UsageError(f"{method.name} has no option {quoted(key)}{hint}")
        if option is WEIGHTS and not _unquoted(value).lower().endswith(".npz"):
            raise UsageError(f"{option.name} is the name of a .npz file, not {quoted(value)}")
        given[option.name] = option.parsed(_unquoted(value))
    return Choice(method, tuple(given.items()), translation)


def split_methods(methods: str | Iterable[str]) -> list[str]:
    """One text for each method in a list, or in a text such as 'quat-slerp, euler-cardinal:tension=0,5'."""
    texts: list[str] = []
    for listed in [methods] if isinstance(methods, str) else methods:
        tight = re.sub(r"\s*([:=])\s*", r"\1", _hiding_values(listed))
        for piece in filter(None, re.split(r"[,;\s]+", tight)):
            # After a comma, a second option or the rest of a decimal belongs to the method before.
            continues = piece.isdigit() or "=" in piece.partition(":")[0]
            if continues and texts and ":" in texts[-1]:
                texts[-1] += "," + piece
            else:
                texts.append(piece)
    if not texts:
        raise UsageError(f"no method is named (the methods are {', '.join(METHODS)})")
    return list(map(_showing_values, texts))


def choose_all(methods: str | Iterable[str] | None) -> tuple[Choice, ...]:
    """The methods listed, each once. None, or 'all', is every method, plugins included."""
    texts = ["all"] if methods is None else split_methods(methods)
    if "all" in map(str.lower, texts):
        load_installed_plugins()
    choices = [
        choose(name) for text in texts for name in (list(METHODS) if text.lower() == "all" else [text])
    ]
    for choice in choices:  # not in `choose`, since a document must open even if its weights have gone
        if choice.files and isinstance(choice.method, Learned):
            choice.method.weights(choice.settings)
        elif isinstance(choice.method, Plugin):
            for file in filterfalse(os.path.exists, choice.files.values()):
                digest_of(file)  # which says why not
    return tuple({choice.label: choice for choice in choices}.values())

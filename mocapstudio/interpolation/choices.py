"""A method with its options set, and the text `name:option=value` that users choose one with."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from mocapstudio.interpolation.methods import METHODS, Method, Option, PoseKeys
from mocapstudio.model.animation import Animation
from mocapstudio.problems import UsageError, near_match, quoted

# The source motion and its reduction, where they are listed among methods.
ORIGINAL, REDUCED = "original", "reduced"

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
    given: tuple[tuple[str, float | bool], ...] = ()

    @property
    def label(self) -> str:
        """The choice as users type it, and as results name it."""
        options = (f"{name}={str(value).lower().removesuffix('.0')}" for name, value in self.given)
        return ":".join([self.method.name, *options])

    @property
    def settings(self) -> dict[str, float | bool]:
        return {option.name: option.default for option in self.method.options} | dict(self.given)

    def animate(self, keys: PoseKeys) -> Animation:
        return self.method.animate(keys, self.settings)


def choose(text: str) -> Choice:
    """The method that `text` names, such as 'euler-cardinal:tension=0.5:unwrap=false'."""
    name, *settings = (piece.strip() for piece in re.split(r"[:,](?=\s*[^\W\d])", text.lower()))
    method = METHODS.get(name) or METHODS.get(name.replace("_", "-"))
    if method is None:
        hint = near_match(name, METHODS) or f" (the methods are {', '.join(METHODS)})"
        raise UsageError(f"there is no method {quoted(name)}{hint}")
    options = {option.name: option for option in method.options}
    given = {}
    for setting in settings:
        key, _, value = (piece.strip() for piece in setting.partition("="))
        if key not in options:
            hint = near_match(key, options) or f" (it has {', '.join(options) or 'none'})"
            raise UsageError(f"{method.name} has no option {quoted(key)}{hint}")
        given[key] = _option_value(options[key], value)
    return Choice(method, tuple(given.items()))


def _option_value(option: Option, text: str) -> float | bool:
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
        for piece in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*([:=])\s*", r"\1", listed))):
            # After a comma, a second option or the rest of a decimal belongs to the method before.
            continues = piece.isdigit() or "=" in piece.partition(":")[0]
            if continues and texts and ":" in texts[-1]:
                texts[-1] += "," + piece
            else:
                texts.append(piece)
    if not texts:
        raise UsageError(f"no method is named (the methods are {', '.join(METHODS)})")
    return texts


def choose_all(methods: str | Iterable[str] | None) -> tuple[Choice, ...]:
    """The methods listed, each once. None, or 'all', is every method."""
    texts = ["all"] if methods is None else split_methods(methods)
    choices = (choose(name) for text in texts for name in (METHODS if text.lower() == "all" else [text]))
    return tuple({choice.label: choice for choice in choices}.values())

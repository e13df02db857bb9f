"""The names that a reader sees for methods and predictions, from texts such as `net:steps=4=Ours`."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Mapping

from mocapstudio.interpolation.choices import ORIGINAL, choose, is_registered
from mocapstudio.problems import MocapError, UsageError, near_match, one_of, printable, quoted

Labels = str | Iterable[str] | Mapping[str, str]


def read_labels(
    given: Labels | None, names: Iterable[str], earlier: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The label of each of `names` that is given one. The original may have one too.

    Both sides of `NAME=LABEL` can hold an `=`, so the name is the longest start that is one of `names`.
    """
    names, labels = list(dict.fromkeys([*names, ORIGINAL])), dict[str, str]()
    if isinstance(given, Mapping):
        pairs = [(one_named(str(typed), names, "--label"), str(label)) for typed, label in given.items()]
    else:
        pairs = [_split(text, names) for text in ([given] if isinstance(given, str) else given or ())]
    for name, typed in pairs:
        label = unicodedata.normalize("NFC", printable(typed).strip())
        if not label:
            raise UsageError(f"the label of {quoted(name)} is empty")
        if labels.setdefault(name, label) != label:
            raise UsageError(f"{quoted(name)} has two labels, {quoted(labels[name])} and {quoted(label)}")
    labels, owners = {**(earlier or {}), **labels}, dict[str, str]()
    for name in names:
        if (owner := owners.setdefault(shown := labels.get(name, name), name)) != name:
            raise UsageError(f"{quoted(owner)} and {quoted(name)} would both be called {quoted(shown)}")
    return {name: labels[name] for name in names if labels.get(name, name) != name}


def relabelled(message: str, labels: Mapping[str, str]) -> str:
    """With the label of each method that it quotes."""
    swaps = {quoted(name): quoted(label) for name, label in labels.items()}
    return (
        re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], message) if swaps else message
    )


def one_named(typed: str, names: Iterable[str], flag: str) -> str:
    """The one of `names` that `typed` stands for. A method that runs under one setting needs no options."""
    names = list(names)
    found = _named(typed, names)
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{flag} names {quoted(typed)}, which could be {one_of(map(quoted, found))}")
    hint = near_match(typed, names) or f" (there are {printable(', '.join(names))})"
    raise UsageError(f"{flag} names {quoted(typed)}, which is not among those compared{hint}")


def _split(text: object, names: list[str]) -> tuple[str, str]:
    if not isinstance(text, str) or "=" not in text:
        raise UsageError(f"a label is given as METHOD=LABEL, not {quoted(str(text))}")
    signs = [place for place, letter in enumerate(text) if letter == "="]
    place = next((at for at in reversed(signs) if _named(text[:at], names)), signs[-1])
    return one_named(text[:place], names, "--label"), text[place + 1 :]


def _named(typed: str, names: list[str]) -> list[str]:
    typed = typed.strip()
    if typed in names:
        return [typed]
    wanted = _spelled_out(typed)
    same = [name for name in names if _spelled_out(name) == wanted]
    return same or [name for name in names if is_registered(name) and (_spelled_out(name)[0],) == wanted]


def _spelled_out(text: str) -> tuple[object, ...]:
    """The same for every way to type one method with its options, in any order."""
    if is_registered(text):
        with contextlib.suppress(MocapError):
            choice = choose(text)
            return choice.method.name, *sorted(choice.given), *filter(None, [choice.translation])
    return (unicodedata.normalize("NFC", text).casefold(),)

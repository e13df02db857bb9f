"""Users' names, made fit for the files that carry them."""

import re
from collections.abc import Iterable, Sequence

from mocapstudio.problems import counted, notice, quoted


def as_text(name: str) -> str:
    """`name`, kept from being run as a formula by a spreadsheet."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if as_text(cell[1:]) == cell != cell[1:] else cell


def in_natural_order(name: str) -> str:
    """A key that sorts take_2 before take_10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def unique(names: Iterable[str]) -> list[str]:
    """`names`, with `_2`, `_3` and so on after each repeat. A name that occurs once stays as it is."""
    listed = list(names)
    taken, last_number = set(listed), dict.fromkeys(listed, 0)
    for index, name in enumerate(listed):
        last_number[name] += 1
        if last_number[name] > 1:
            while f"{name}_{last_number[name]}" in taken:
                last_number[name] += 1
            listed[index] = f"{name}_{last_number[name]}"
            taken.add(listed[index])
    return listed


def tell_of_renaming(names: Sequence[str], written: Sequence[str], why: str) -> None:
    changed = [(old, new) for old, new in zip(names, written, strict=True) if old != new]
    if changed:
        old, new = changed[0]
        others = f" ({counted(len(changed) - 1, 'more marker')} renamed alike)" if changed[1:] else ""
        notice(f"marker {quoted(old)} is written as {quoted(new)}, because {why}{others}")

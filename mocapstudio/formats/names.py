"""Users' names, made fit for the files that carry them."""

from collections.abc import Iterable


def as_text(name: str) -> str:
    """`name`, kept from being run as a formula by a spreadsheet."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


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

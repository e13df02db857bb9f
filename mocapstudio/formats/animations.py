"""Choosing among the animations of a file that can hold several."""

from collections.abc import Sequence

from mocapstudio.formats.files import PathLike, located
from mocapstudio.formats.names import unique
from mocapstudio.problems import UsageError, counted, near_match, notice, one_of, quoted

_NAMED_IN_A_MESSAGE = 8


def animation_names(stated: Sequence[str | None]) -> tuple[str, ...]:
    """Names that tell them apart. One that has none is called by its index, such as '#0'."""
    return tuple(unique(name or f"#{index}" for index, name in enumerate(stated)))


def chosen_animation(path: PathLike, names: Sequence[str], wanted: str | None, usual: int = 0) -> int | None:
    """The index of the one with this name or number; by default `usual`. None if the file has none."""
    if wanted is None:
        if names[1:]:
            cause = f"of its {counted(len(names), 'animation')}, {quoted(names[usual])} is read"
            notice(located(path, None, f"{cause} (--animation chooses another)"))
        return usual if names else None
    wanted = str(wanted)
    for matches in (
        [index for index, name in enumerate(names) if name == wanted],
        [index for index, name in enumerate(names) if name.casefold() == wanted.casefold()],
        [index for index in range(len(names)) if wanted in (str(index), f"#{index}")],
    ):
        if len(matches) == 1:
            return matches[0]
    shown = [quoted(name) for name in names[:_NAMED_IN_A_MESSAGE]]
    shown += [f"{len(names) - len(shown):,} more"] * (len(names) > len(shown))
    cause = f"there is no animation {quoted(wanted)}{near_match(wanted, names)}"
    raise UsageError(located(path, None, f"{cause}; it has {one_of(shown, 'and') if shown else 'none'}"))

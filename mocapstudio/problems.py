"""Errors, warnings and notices: everything the project has to tell a user besides results."""

import difflib
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Level = Literal["note", "warning"]
Listener = Callable[[Level, str], None]


class MocapError(Exception):
    """A bad file or a job that failed. The message is one sentence that names the cause."""


class UsageError(MocapError, ValueError):
    """An argument that cannot be right, such as an unknown method or a frame past the end."""


class MocapWarning(UserWarning):
    """The job went on, but its input was not what it should be."""


# A context variable, because `warnings.catch_warnings` is shared by all threads.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send this thread's warnings and notices to `listener` instead of `warnings` and `logging`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def warn(message: str) -> None:
    if listener := _listener.get():
        listener("warning", message)
    else:
        warnings.warn(message, MocapWarning, stacklevel=_depth_of_caller())


def notice(message: str) -> None:
    """Tell of a choice made on the user's behalf."""
    if listener := _listener.get():
        listener("note", message)
    else:
        logging.getLogger("mocapstudio").info(message)


def _depth_of_caller() -> int:
    """The stack level, seen from `warn`, of the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "mocapstudio":
        frame, depth = frame.f_back, depth + 1
    return depth


def near_match(typed: str, known: Iterable[str]) -> str:
    """' (did you mean X?)' for the known name nearest to `typed`, or '' when none is near."""
    by_folded = {name.casefold(): name for name in known}
    folded = typed.casefold()
    close = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    close = close or sorted((name for name in by_folded if len(folded) > 2 and folded in name), key=len)
    return f" (did you mean {quoted(by_folded[close[0]])}?)" if close else ""


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, fit to stand inside a one-line message."""
    return f"'{printable(text if len(text) <= limit else text[:limit] + '…')}'"


def printable(text: str) -> str:
    """`text` without the control characters that would drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def one_of(words: Iterable[str], last_link: str = "or") -> str:
    """'a, b or c'."""
    *others, last = words
    return f"{', '.join(others)} {last_link} {last}" if others else last


def counted(count: int, noun: str) -> str:
    """'1 frame', '1,200 frames'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""The method and the joint whose error is being looked into."""

from typing import NamedTuple


class Focus(NamedTuple):
    """By name, so that it outlasts edits and other clips. One that is not there stands for the worst."""

    label: str | None = None
    joint: str | None = None

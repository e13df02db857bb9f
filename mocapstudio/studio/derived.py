"""A value that a panel shows, worked out in the background only while the panel asks for it."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from mocapstudio.studio.studio import Studio

Value = TypeVar("Value")
_PATIENCE_SECONDS = 0.03  # so that quick work shows in the same picture as its cause


class Derived(Generic[Value]):
    def __init__(self, studio: Studio, kind: str, work: Callable[..., Value]) -> None:
        self._studio, self._kind, self._work = studio, kind, work
        self._asked: object = None
        self._latest: tuple[int, Value] | None = None  # with the count of documents opened by then

    def of(self, *inputs: Any) -> Value | None:
        """`work(*inputs)`. Until that is done, the value before it, unless that was another document's."""
        tasks, opening = self._studio.tasks, self._studio.openings

        def work(_: object) -> None:
            try:
                self._latest = opening, self._work(*inputs)
            except BaseException:
                self._latest = None
                raise

        # Work that failed is not tried again.
        if (opening, inputs) != self._asked and not tasks.find(self._kind):
            self._asked = opening, inputs
            tasks.start(self._kind, "", work)
            tasks.wait(_PATIENCE_SECONDS, self._kind)
        latest = self._latest
        return latest[1] if latest and latest[0] == opening else None

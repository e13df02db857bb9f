"""Long work on other threads, with progress and cancel."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from mocapstudio.studio.messages import Cancelled, Messages

Result = TypeVar("Result")
Progress = Callable[[float], None]


@dataclass(eq=False)
class Task:
    kind: str
    title: str  # empty for work that is not shown
    thread: threading.Thread | None = None
    progress: float | None = None  # None until the work reports any
    cancelled: bool = False
    finish: Callable[[], Any] | None = None  # set when the work succeeds

    def report(self, done: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.progress = done


class Tasks:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self.running: list[Task] = []

    def start(
        self,
        kind: str,
        title: str,
        work: Callable[[Progress], Result],
        then: Callable[[Result], Any] | None = None,
    ) -> None:
        """Run `work` on a new thread. Unless it fails or is cancelled, `collect` hands `then` its result."""
        task = Task(kind, title)

        def run() -> None:
            with self._messages.guard():
                result = work(task.report)
                task.finish = lambda: then and then(result)

        task.thread = threading.Thread(target=run, name=kind, daemon=True)
        self.running.append(task)
        task.thread.start()

    def find(self, kind: str | None = None) -> Task | None:
        """The latest live task of this kind, or the latest that has a title."""
        live = (task for task in reversed(self.running) if not task.cancelled)
        return next((task for task in live if (task.kind == kind if kind else task.title)), None)

    def cancel(self, kind: str | None = None) -> None:
        for task in self.running:
            task.cancelled |= kind in (None, task.kind)

    def wait(self, seconds: float | None = None, kind: str | None = None) -> None:
        for task in self.running:
            if task.thread and kind in (None, task.kind):
                task.thread.join(seconds)

    def collect(self) -> None:
        """Apply the results of finished work, on the calling thread."""
        for task in [task for task in self.running if task.thread and not task.thread.is_alive()]:
            if task not in self.running:  # an earlier one's `then` has collected it
                continue
            self.running.remove(task)
            if task.finish and not task.cancelled:
                with self._messages.guard():
                    task.finish()

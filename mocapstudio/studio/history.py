"""Undo and redo."""

from mocapstudio.document.document import Document


class History:
    """A list of documents. They share whatever they have in common, so a long one costs little."""

    def __init__(self, document: Document) -> None:
        self._steps = [("", document)]
        self._at = 0
        self._open_gesture: str | None = None

    @property
    def document(self) -> Document:
        return self._steps[self._at][1]

    @property
    def undo_name(self) -> str:
        """The name of the edit that undo would take back, or ''."""
        return self._steps[self._at][0]

    @property
    def redo_name(self) -> str:
        return self._steps[self._at + 1][0] if self._at + 1 < len(self._steps) else ""

    def record(self, name: str, document: Document, is_gesture: bool = False) -> None:
        """Until `end_gesture`, the edits of a gesture such as a drag make one step."""
        if document == self.document:
            return
        if is_gesture and self._open_gesture == name:
            self._at -= 1
        del self._steps[self._at + 1 :]
        self._open_gesture = None
        if document != self.document:  # a drag may end where it began
            self._steps.append((name, document))
            self._at += 1
            self._open_gesture = name if is_gesture else None

    def end_gesture(self) -> None:
        self._open_gesture = None

    def step(self, by: int) -> None:
        """Undo with -1, redo with 1."""
        self.end_gesture()
        self._at = min(max(self._at + by, 0), len(self._steps) - 1)

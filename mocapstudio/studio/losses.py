"""Work done by hand that an edit would drop on the side, and how the user is asked about it."""

from collections.abc import Callable
from typing import NamedTuple

from mocapstudio.document.document import Document
from mocapstudio.document.layers import Reduced
from mocapstudio.problems import quoted
from mocapstudio.studio.prompts import Question


class Loss(NamedTuple):
    title: str
    what: str

    def question(self, edit: str, proceed: Callable[[], object]) -> Question:
        text = f"“{edit}” drops {self.what}. Undo brings them back."
        return Question(self.title, text, {"Drop them": proceed, "Cancel": None})


EDITED_KEYS = Loss("Drop the edited keys?", "the reduced keys that you edited by hand")


def of_edit(before: Document, after: Document, given_up: Reduced | None) -> Loss | None:
    had, has = before.reduced, after.reduced
    if had and had.edited and not (has and has.edited) and not (has and had is given_up):
        return EDITED_KEYS
    if not (before.drawn and after.drawn) or before.drawn.file is not after.drawn.file:
        return None  # loading or removing a figure has its own question
    links = after.drawn.figure.structure.by_id
    for old in before.drawn.figure.links:
        if old.limits and (new := links.get(old.id)) and new.channels != old.channels:
            return Loss(
                "Drop the limits?", f"the limits of {quoted(old.name)}, which only suit a {old.kind} joint"
            )
    return None

"""Holding the floor still under a figure or props that are being edited."""

from dataclasses import replace

from msgspec import structs

from mocapstudio.document.document import Document
from mocapstudio.rendering.framing import Framing
from mocapstudio.rendering.preparing import prepare


def held(document: Document, framing: Framing) -> Document:
    """With its floor fixed where `framing` has it, unless it is fixed already. A capture's never moves."""
    if document.capture or document.stage.fixed_floor:
        return document
    return replace(document, stage=structs.replace(document.stage, fixed_floor=framing.floor(document.stage)))


def fitted(document: Document) -> Document:
    """With its floor fixed anew, under all that is now on the stage."""
    if document.capture:
        return document
    free = replace(document, stage=structs.replace(document.stage, fixed_floor=None))
    return held(free, prepare(replace(free, layers=free.layers[:1])).cast.framing)

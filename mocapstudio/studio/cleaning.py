"""Switching the open clip's cleaning steps on and off, in the background."""

from typing import Any

from msgspec import structs

from mocapstudio.cleaning.steps import Steps
from mocapstudio.document.capture import Capture
from mocapstudio.files.cleaning import with_capture
from mocapstudio.maths.filtering import Cutoff, parse_cutoff
from mocapstudio.problems import UsageError, notice
from mocapstudio.studio.studio import Studio

_NAMES = {
    "clean": "repair",
    "filter": "the filter",
    "lock_feet": "foot locking",
    "in_place": "in place",
    "loop": "the loop",
    "floor": "the floor",
}


class Cleaner:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._asked = Steps()
        self._cutoff: Cutoff = 6.0  # those that a step gets when it is switched on
        self._height = 0.0

    @property
    def steps(self) -> Steps:
        """Of the work in hand, or else of the document."""
        capture = self._studio.document.capture
        return self._asked if self._studio.tasks.find("clean") else capture.reading if capture else Steps()

    @property
    def cutoff(self) -> Cutoff:
        return self.steps.filter or self._cutoff

    @property
    def height(self) -> float:
        return self._height if self.steps.floor is None else self.steps.floor

    def switch(self, name: str, on: bool) -> None:
        self._cutoff, self._height = self.cutoff, self.height
        values = {"filter": self._cutoff, "floor": self._height}
        self.change(**{name: (values[name] if on else None) if name in values else on})

    def type_cutoff(self, text: str) -> None:
        self.change(filter=parse_cutoff(text.replace(",", ".")))

    def change(self, **changes: Any) -> None:
        """One edit, once it is worked out. It takes the place of any that is under way."""
        studio, (name, value) = self._studio, next(iter(changes.items()))
        if (capture := studio.document.capture) is None:
            raise UsageError("only captured motion can be cleaned; open a clip")
        steps = structs.replace(Steps().with_steps(self.steps), **changes, up=studio.document.stage.up)
        title = f"{'Set' if name in steps.asked and name in self.steps.asked else 'Switch on'} {_NAMES[name]}"
        title = f"Switch off {_NAMES[name]}" if value is None or value is False else title

        def take(made: Capture) -> None:
            if (now := studio.document.capture) is capture:  # and not undone, or another clip, meanwhile
                frame = studio.playback.frame + now.first_frame - made.first_frame

                def tell() -> None:
                    done = made.cleaned
                    notice(f"Cleaned: {done.in_words()}" if done else "The clip is as it was read")
                    if made.first_frame != capture.first_frame and not studio.playback.playing:
                        studio.playback.pause_at(studio.document, frame)

                had = studio.document.reduced
                studio.edit(title, with_capture(studio.document, made), then=tell)
                if had and not studio.document.reduced:
                    notice(
                        f"{studio.messages.status}. The reduction was of the motion as it was, and is removed"
                    )

        studio.tasks.cancel("clean")
        studio.tasks.cancel("reduce")  # its keys would be of the motion as it was
        self._asked = steps
        studio.tasks.start("clean", "Cleaning", lambda _: capture.with_steps(steps), take)

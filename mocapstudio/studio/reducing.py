"""Reducing the viewing range in the background."""

from dataclasses import replace
from functools import lru_cache

from mocapstudio.document.document import Reduced, ReductionKind
from mocapstudio.jobs.preparing import reduction_settings
from mocapstudio.model.units import Unit, guess_unit
from mocapstudio.problems import counted, notice
from mocapstudio.reduction.reduce import reduce_clip
from mocapstudio.reduction.result import Reduction
from mocapstudio.studio.studio import Studio

TOLERANCES = (0.05, 20.0)  # centimetres, the ends of the slider

_guessed = lru_cache(maxsize=1)(guess_unit)


class Reducer:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._asked: tuple[float, ReductionKind] = (1.0, "cubic")

    @property
    def guessed_unit(self) -> Unit:
        return _guessed(self._studio.document.original)

    @property
    def unit(self) -> Unit:
        return self._studio.document.file_unit or self.guessed_unit

    @property
    def settings(self) -> tuple[float, ReductionKind]:
        """The tolerance in centimetres and the kind of keys: of the work in hand, or else of the result."""
        reduced = self._studio.document.reduced
        if reduced is None or self._studio.tasks.find("reduce"):
            return self._asked
        return reduced.tolerance * self.unit.centimetres, reduced.kind

    def start(self, centimetres: float | None = None, kind: ReductionKind | None = None) -> None:
        """Reduce with these settings changed, in place of any reduction under way."""
        studio, document = self._studio, self._studio.document
        centimetres, kind = self.settings[0] if centimetres is None else centimetres, kind or self.settings[1]
        tolerance = centimetres / self.unit.centimetres
        settings = reduction_settings(document, tolerance, kind, document.start, document.end)
        self._asked = centimetres, kind

        def take(result: Reduction) -> None:
            reduced = Reduced(result.animation, result.start, tolerance, kind)
            studio.edit("Reduce", replace(studio.document, reduced=reduced))
            notice(f"Reduced to {counted(result.keys, 'key')}, {result.key_share:.1%} of the original")

        studio.tasks.cancel("reduce")
        title = f"Reducing to {centimetres:.3g} cm"
        studio.tasks.start(
            "reduce", title, lambda progress: reduce_clip(document.clip, settings, progress), take
        )

    def remove(self) -> None:
        self._asked = self.settings
        self._studio.tasks.cancel("reduce")
        self._studio.edit("Remove the reduction", replace(self._studio.document, reduced=None))

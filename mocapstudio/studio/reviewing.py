"""Going through an evaluation's worst cases."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from mocapstudio.evaluation.worst_cases import Results, WorstCase
from mocapstudio.problems import notice
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.studio.files import Files
from mocapstudio.studio.focus import Focus

MOST_METHODS = 5  # beside the original, unless all are asked for: more panes are too small to judge


class Reviewer:
    def __init__(self, files: Files) -> None:
        self._files, self._studio = files, files.studio
        self.results: Results | None = None
        self.method: str | None = None  # the list is narrowed to these
        self.spacing: int | None = None
        self.shows_all_methods = False
        self._shown: tuple[int, WorstCase] | None = None  # with the opening that it was
        self._heading_for: WorstCase | None = None

    def take(self, results: Results) -> None:
        self.results, self.method, self.spacing, self._shown = results, None, None, None

    @property
    def cases(self) -> tuple[WorstCase, ...]:
        return _worst_of_each_clip(self.results, self.method, self.spacing) if self.results else ()

    @property
    def case(self) -> WorstCase | None:
        """The one on show."""
        return self._shown[1] if self._shown and self._shown[0] == self._studio.openings else None

    @property
    def place(self) -> int | None:
        coming = self._heading_for if self._studio.tasks.find("open") else None
        return next((self.cases.index(case) for case in (coming, self.case) if case in self.cases), None)

    @property
    def count(self) -> int:
        return len(self.cases)

    def ahead(self, direction: int) -> bool:
        return 0 <= (-1 if self.place is None else self.place) + direction < self.count

    def step(self, direction: int) -> None:
        self.show(self.cases[(-1 if self.place is None else self.place) + direction])

    def methods_for(self, case: WorstCase) -> list[str]:
        """Of many, the case's own, the baseline and the best."""
        assert self.results
        methods, baseline = self.results.methods, self.results.record.presentation.baseline
        wanted = list(dict.fromkeys(filter(None, [case.method, baseline, *methods])))
        return wanted if self.shows_all_methods else wanted[:MOST_METHODS]

    def show(self, case: WorstCase, keeps_alerts: bool = False) -> None:
        studio, results, methods = self._studio, self.results, self.methods_for(case)
        assert results
        seen = studio.document_as_seen

        def work(_: object) -> Prepared:
            document = results.document(case, methods)
            if seen.capture:  # a free or orbiting camera was placed for another clip
                camera = structs.replace(seen.camera, free=None, orbit=None)
                document = replace(document, display=seen.display, camera=camera)
            return prepare(document)

        def begin(prepared: Prepared) -> None:
            studio.begin(prepared, None)
            self.mark_shown(case)

        self._heading_for = case
        if not keeps_alerts:
            studio.messages.dismiss()
        studio.tasks.cancel("open")
        title = f"Opening {Path(case.clip).name}"
        studio.tasks.start("open", title, work, lambda made: self._files.after_saving(lambda: begin(made)))

    def mark_shown(self, case: WorstCase) -> None:
        """Once its document is the studio's."""
        studio, results = self._studio, self.results
        assert results
        self._shown = studio.openings, case
        studio.playback.pause_at(studio.document, case.frame)
        studio.focus = Focus(results.layer_label(studio.document, case.method), case.joint)
        notice(f"The worst error of {results.label(case.method)} is at {case.joint}, on frame {case.frame}")


@lru_cache(maxsize=1)
def _worst_of_each_clip(results: Results, method: str | None, spacing: int | None) -> tuple[WorstCase, ...]:
    worst: dict[str, WorstCase] = {}
    for case in results.cases:
        if method in (None, case.method) and spacing in (None, case.spacing):
            worst.setdefault(case.clip, case)
    return tuple(worst.values())

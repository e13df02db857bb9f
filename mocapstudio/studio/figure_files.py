"""Starting, saving, loading and removing the figure, its animation and the props."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mocapstudio.document.capture import file_hash
from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure, FigureFile
from mocapstudio.document.figure_files import SUFFIX as FIGURE_SUFFIX, save_figure
from mocapstudio.document.storage import DOCUMENT_SUFFIX
from mocapstudio.files.opening import open_drawing
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.formats.scene.writing import write_scene
from mocapstudio.problems import MocapError, counted, notice
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.performance import Performance
from mocapstudio.studio.files import FIGURES, SCENES, Files
from mocapstudio.studio.prompts import Question

_ANIMATIONS = {DOCUMENT_SUFFIX: "Animation"}


class FigureFiles:
    def __init__(self, files: Files) -> None:
        self._files, self._studio = files, files.studio

    def new_figure(self) -> None:
        """Among the props if those are all there is, and otherwise in a new document."""
        document = self._studio.document
        if document.capture or document.drawn or not document.scene.props:
            self._files.begin_anew(made_document(DrawnFigure(), unit="cm"))
        else:
            performance = Performance(document.scene.frame_count, document.scene.fps)
            self._studio.edit("Start a figure", replace(document, drawn=DrawnFigure(performance=performance)))

    def new_scene(self) -> None:
        self._files.begin_anew(made_document())

    def figure_from_clip(self) -> None:
        """Start an animation of the clip's skeleton, in the pose shown."""
        document = self._studio.document
        if document.capture is None:
            raise MocapError("there is no clip to take a skeleton from; open a BVH file first")
        drawn = DrawnFigure(Figure.from_clip(document.capture.clip, self._studio.playback.frame))
        self._files.begin_anew(replace(made_document(drawn, unit=document.unit), stage=document.stage))

    def _after_losing_figure(self, verb: str, proceed: Callable[[], object]) -> None:
        drawn = self._studio.document.drawn
        if not drawn or not drawn.figure.links:
            proceed()
            return
        count = len(drawn.key_frames)
        keys = f" Its animation, with {counted(count, 'key')}, goes too." if count else ""
        text = f"There is one figure at a time.{keys} Undo brings it back."
        self._studio.prompt = Question(f"{verb} the figure?", text, {verb: proceed, "Cancel": None})

    def remove_figure(self) -> None:
        if (drawn := self._studio.document.drawn) is None or not drawn.figure.links:
            raise MocapError("there is no figure to remove")
        empty = DrawnFigure(performance=drawn.performance.follow(Figure()))
        self._after_losing_figure(
            "Remove",
            lambda: self._studio.edit("Remove the figure", replace(self._studio.document, drawn=empty)),
        )

    def ask_to_save_figure(self) -> None:
        if (drawn := self._studio.document.drawn) is None or not drawn.figure.links:
            raise MocapError("there is no figure to save, so nothing was written; draw one on the Model tab")
        name = drawn.file.path.name if drawn.file else self._files.stem + FIGURE_SUFFIX
        self._files.ask("Save figure", FIGURES, self.save_figure, name)

    def save_figure(self, path: Path) -> None:
        document = self._studio.document
        assert document.drawn
        figure = document.drawn.shown_at(self._studio.playback.frame)
        save_figure(figure, path)
        drawn = replace(document.drawn, file=FigureFile(path.resolve(), file_hash(path), figure.structure))
        self._studio.edit("Refer to the figure's file", replace(document, drawn=drawn))
        notice(f"Saved {path.name}")

    def ask_to_load_figure(self) -> None:
        self._files.ask("Load figure", FIGURES, self.load_figure)

    def load_figure(self, path: Path) -> None:
        studio, drawn = self._studio, open_drawing(path)

        def take() -> None:
            studio.edit("Load a figure", replace(studio.document, drawn=drawn), fits_floor=True)
            studio.settle()
            studio.look_from(25, -14, flat=False)
            notice(f"Loaded {path.name}")

        if studio.document.capture:
            self._files.open(path)
        else:
            self._after_losing_figure("Replace", take)

    def ask_to_save_animation(self) -> None:
        if (drawn := self._studio.document.drawn) is None or not drawn.key_frames:
            raise MocapError("there is no animation to save, so nothing was written; record a key first")
        self._files.ask(
            "Save animation", _ANIMATIONS, self._files.save_to, self._files.stem + DOCUMENT_SUFFIX
        )

    def ask_to_load_animation(self) -> None:
        self._files.ask("Load animation", _ANIMATIONS, self._files.open)

    def ask_to_save_props(self) -> None:
        if not (scene := self._studio.document.scene).props:
            raise MocapError("there are no props to save, so nothing was written")

        def save(path: Path) -> None:
            write_scene(scene, path)
            notice(f"Saved {counted(len(scene.props), 'prop')} to {path.name}")

        self._files.ask("Save props", SCENES, save, self._files.stem + next(iter(SCENES)))

    def ask_to_load_props(self) -> None:
        self._files.ask("Load props", SCENES, self.load_props)

    def load_props(self, path: Path) -> None:
        scene = read_scene(path)
        self._studio.edit("Load props", replace(self._studio.document, scene=scene), fits_floor=True)
        if not self._studio.document.has_figure:
            self._studio.wait_for_picture()
            self._studio.look_from(25, -14, flat=False)
        notice(f"Loaded {counted(len(scene.props), 'prop')} in place of any before; Undo brings those back")

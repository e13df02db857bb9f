"""A document's figure to and from its saved form: a reference to its file, a copy of it, and its keys."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, structs

from mocapstudio.document.capture import file_hash
from mocapstudio.document.drawn import DrawnFigure, FigureFile
from mocapstudio.document.figure_files import SavedFigure, load_figure, restored_figure, saved_figure
from mocapstudio.document.performances import SavedPerformance, restored_performance, saved_performance
from mocapstudio.document.viewing import Saved
from mocapstudio.problems import MocapError, UsageError, counted, notice, warn
from mocapstudio.rig.figure import Figure


class SavedFigureFile(Saved, frozen=True):
    path: str  # from the document's folder
    sha256: str
    remodelled: bool = False  # whether the copy has changes that the file lacks


class SavedDraft(Saved, frozen=True):
    frame: Annotated[int, Meta(ge=0)]
    values: dict[str, tuple[float, ...]]  # by link


class SavedDrawing(Saved, frozen=True, kw_only=True):
    file: SavedFigureFile | None = None
    copy: SavedFigure
    animation: SavedPerformance
    unkeyed: tuple[SavedDraft, ...] = ()


def saved_drawing(drawn: DrawnFigure, relative: Callable[[Path], str]) -> SavedDrawing:
    figure, file = drawn.figure, drawn.file
    return SavedDrawing(
        file=file
        and SavedFigureFile(relative(file.path), file.sha256, file.structure is not figure.structure),
        copy=saved_figure(figure),
        animation=saved_performance(drawn.performance, figure),
        unkeyed=tuple(
            SavedDraft(frame, {link.name: draft.values(link.id) for link in draft.links})
            for frame, draft in sorted(drawn.drafts.items())
        ),
    )


def restored_drawing(saved: SavedDrawing, absolute: Callable[[str], Path]) -> DrawnFigure:
    """The figure's file is used if it has been edited since. Otherwise, or if it is gone, the copy is."""
    figure, animation, file = restored_figure(saved.copy), saved.animation, None
    if saved.file is not None:
        path = absolute(saved.file.path)
        file = FigureFile(path, saved.file.sha256, None if saved.file.remodelled else figure.structure)
        if (newer := _newer_figure(path, saved.file)) is not None:
            figure, file = newer, FigureFile(path, file_hash(path), newer.structure)
            animation = _fitted_to(figure, animation)
    drawn = DrawnFigure(figure, restored_performance(animation, figure).follow(figure), file=file)
    for draft in saved.unkeyed:
        if draft.frame >= animation.frames:
            raise UsageError(f"the unkeyed pose on frame {draft.frame} is past the animation's end")
        posed = drawn.shown_at(draft.frame)
        for link in figure.links:
            if link.channels and len(values := draft.values.get(link.name, ())) == len(link.channels):
                posed = posed.set_values(link.id, values)
        drawn = drawn.posed(draft.frame, posed)
    return drawn


def _newer_figure(path: Path, saved: SavedFigureFile) -> Figure | None:
    if (now := file_hash(path)) == saved.sha256:
        return None
    try:
        if not now:
            raise MocapError(f"the figure {path} is not there any more")
        if saved.remodelled:
            raise MocapError(f"the figure has been changed both in {path.name} and in this animation")
        figure = load_figure(path)
    except MocapError as error:
        warn(f"{error}, so the animation's own copy of the figure is used")
        return None
    notice(f"{path.name} has changed since the animation was saved, and is used as it is now")
    return figure


def _fitted_to(figure: Figure, animation: SavedPerformance) -> SavedPerformance:
    channels = {(link.name, channel.value) for link in figure.links for channel in link.channels}
    kept = tuple(track for track in animation.tracks if (track.joint, track.target) in channels)
    if lost := {track.joint for track in animation.tracks if (track.joint, track.target) not in channels}:
        warn(f"the keys of {counted(len(lost), 'link')} ({', '.join(sorted(lost))}) no longer fit the figure")
    return structs.replace(animation, tracks=kept)

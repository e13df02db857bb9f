"""The shots that a movie or a figure is made of, in either style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from msgspec import structs

from mocapstudio.document.document import Document
from mocapstudio.interpolation.colours import Colour, palette
from mocapstudio.particles.bake import Bake
from mocapstudio.problems import notice
from mocapstudio.rendering import overlay
from mocapstudio.rendering.cast import Actor, Cast
from mocapstudio.rendering.paper.flattening import GHOST
from mocapstudio.rendering.plates import PAGE, Title, Wording, plate
from mocapstudio.rendering.shot import Pane, Shot
from mocapstudio.rendering.staging import Extras, error_legend, stage
from mocapstudio.rendering.strobe import strobe_of

Style = Literal["studio", "paper"]
SCREEN = (1280, 720)
_MOST_TRIANGLES = 200_000
_PRINT_SCALE = 1.94  # at which a label is 8 points tall


@dataclass(frozen=True, kw_only=True)
class Look:
    style: Style = "studio"
    size: tuple[int, int] | None = None  # None fits a figure on paper to its content
    overlay: bool = False
    bones: bool = False  # in place of a character's skin
    is_labelled: bool = True
    labels: Mapping[str, str] = field(default_factory=dict)  # in place of the layers' own


class Film:
    def __init__(self, document: Document, cast: Cast, look: Look, poses: int = 1) -> None:
        self.look, self._bake = look, None
        if document.emitters and document.original.frame_count:
            self._bake = Bake(document.dressed(document.original), document.emitters, document.forces)
        display = document.display
        display = structs.replace(
            display,
            layout="overlaid" if look.overlay else display.layout,
            skin=display.skin and not look.bones,
            trail_method=look.labels.get(display.trail_method or "", display.trail_method),
        )
        inks = palette((actor.layer.label for actor in cast.actors), on_white=True)
        self._cast = replace(cast, actors=tuple(self._dressed(actor, inks) for actor in cast.actors))
        self._document = self._within_reach(replace(document, display=display), poses)
        self._is_overlaid = display.layout == "overlaid" and len(cast.actors) > 1

    def _dressed(self, actor: Actor, inks: Mapping[str, Colour]) -> Actor:
        layer = actor.layer
        colour = inks[layer.label] if self.look.style == "paper" else layer.colour
        return replace(
            actor, layer=layer._replace(label=self.look.labels.get(layer.label, layer.label), colour=colour)
        )

    def shot(self, frame: float) -> Shot:
        """As the document's camera sees it."""
        size = self.look.size or SCREEN
        return self._finished(self._staged(self._document, frame, size, _screen_scale(size)))

    def still(self, frames: Sequence[int]) -> tuple[Shot, bool]:
        """One picture of these moments, and whether their poses were moved apart to be seen."""
        document, is_paper = self._document, self.look.style == "paper"
        if len(frames) == 1 and not is_paper:
            return self.shot(frames[0]), False
        if len(frames) == 1 and not self._may_reframe:
            whole = self.look.size or (PAGE[0], PAGE[0] * SCREEN[1] // SCREEN[0])
            return self._finished(self._staged(document, frames[0], whole, 1.15 * _print_scale(whole))), False
        size = self.look.size or (None if is_paper else SCREEN)
        scale = _print_scale(size or PAGE) if is_paper else _screen_scale(size or SCREEN)
        has_rows = len(frames) > 1 and self._is_overlaid
        if len(frames) > 1:
            # Trails would tangle the poses, so there are only those that were asked for, pose by pose.
            display = document.display
            is_traced = document.markers or display.whole_trails or not document.has_figure
            shown = {"layout": "side-by-side", "ghost": display.ghost or has_rows, "whole_trails": False}
            document = replace(document, display=structs.replace(display, **shown))
            gaps = [b - a if is_traced else 0 for a, b in zip([frames[0], *frames], frames, strict=False)]
            moments = [
                replace(document, display=structs.replace(document.display, trail_frames=g)) for g in gaps
            ]
        else:
            moments = [document]
        shots = [self._staged(d, frame, SCREEN, scale) for d, frame in zip(moments, frames, strict=True)]
        width, height = size or PAGE
        strobe = strobe_of(shots, document, self._cast, width / height * (len(shots[0].panes) - has_rows))
        strobe = strobe._replace(panes=strobe.panes[has_rows:])
        has_scale = self.look.is_labelled and document.display.colour_by_error and len(self._cast.actors) > 1
        wording = self._wording(frames, has_rows) if self.look.is_labelled else Wording()
        shot = plate(shots[0], strobe, wording._replace(foot=76 * scale * has_scale), scale, size)
        if has_scale:
            legend = error_legend(document, self._cast, shot.size, scale)
            shot = replace(shot, overlay=[*shot.overlay, *legend])
        return self._finished(shot), strobe.is_spread

    @property
    def _may_reframe(self) -> bool:
        """Not a view that the user has placed, or one that is meant to hold the whole motion."""
        camera = self._document.camera
        return camera.mode == "follow" or (camera.mode == "orbit" and camera.orbit is None)

    def _wording(self, frames: Sequence[int], has_rows: bool) -> Wording:
        titles = [Title(actor.layer.label, actor.caption, actor.layer.colour) for actor in self._cast.actors]
        ghost = titles[0]._replace(colour=GHOST[:3])
        if len(frames) == 1:
            is_key = frames[0] in self._document.keys
            moment = f"frame {frames[0]}{', a key' * is_key}"
            titles[0] = (ghost if self._is_overlaid else titles[0])._replace(caption=moment)
            if len(titles) == 1 and not self.look.labels:  # there is nothing to tell it from
                titles = [titles[0]._replace(name=moment, caption="")]
            return Wording([titles] if self._is_overlaid else [[title] for title in titles])
        rows = [[title] for title in titles[has_rows:]] if titles[1:] or self.look.labels else []
        return Wording(rows, frames, ghost if has_rows else None)

    def _staged(self, document: Document, frame: float, size: tuple[int, int], scale: float) -> Shot:
        particles = self._bake.extend_to(frame * document.original.frame_time) if self._bake else None
        shot = stage(document, self._cast, document.camera, frame, size, scale, Extras(particles))
        if self.look.style != "paper":
            return shot
        # On paper a skin has its layer's colour, and not its own look.
        shown = self._cast.actors[-len(shot.panes) :]
        panes = [_in_colour(pane, actor) for pane, actor in zip(shot.panes, shown, strict=True)]
        return replace(shot, panes=panes)

    def _within_reach(self, document: Document, poses: int) -> Document:
        """With bones in place of skins that would make a drawing too heavy to open."""
        skins = [actor.skin for actor in self._cast.actors if actor.skin]
        triangles = poses * sum(len(surface.triangles) for skin in skins for surface in skin.surfaces)
        if self.look.style != "paper" or not document.display.skin or triangles <= _MOST_TRIANGLES:
            return document
        notice(
            f"bones are drawn: the skins have {triangles:,} triangles, and paper takes {_MOST_TRIANGLES:,}"
        )
        return replace(document, display=structs.replace(document.display, skin=False))

    def _finished(self, shot: Shot) -> Shot:
        lettering = shot.overlay if self.look.is_labelled else []
        return replace(shot, overlay=overlay.on_paper(lettering) if self.look.style == "paper" else lettering)


def _in_colour(pane: Pane, actor: Actor) -> Pane:
    colour = np.array([*actor.layer.colour, 1.0])
    return replace(pane, skins=[s._replace(colours=colour) if s.colours is None else s for s in pane.skins])


def _screen_scale(size: tuple[int, int]) -> float:
    return max(min(size[0] / 1100, size[1] / 620), 0.72)


def _print_scale(size: tuple[int, int]) -> float:
    """The same from a column's width to a page's, so that a figure's labels match its caption."""
    return max(_PRINT_SCALE * min(max(size[0] / PAGE[0], min(size[0] / 1000, 1.0)), size[1] / 400), 0.6)

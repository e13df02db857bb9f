"""What every panel is given: the studio and its helpers, and the little state that is the window's own."""

from collections.abc import Callable
from typing import Any

from mocapstudio.document.document import Document
from mocapstudio.gui.controls.pointer import Pointer
from mocapstudio.gui.controls.time_axis import TimeAxis
from mocapstudio.model.units import CENTIMETRES
from mocapstudio.props.scene import Prop
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.studio.browsing import Browser
from mocapstudio.studio.cleaning import Cleaner
from mocapstudio.studio.downloads import Downloads
from mocapstudio.studio.evaluating import Evaluator
from mocapstudio.studio.explaining import Explainer, Verdict
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.figure_editor import FigureEditor
from mocapstudio.studio.figure_files import FigureFiles
from mocapstudio.studio.files import Files
from mocapstudio.studio.graph import Graph
from mocapstudio.studio.inspecting import Inspector
from mocapstudio.studio.keysets import ComparisonKeys, FigureKeys, KeySet, PropKeys
from mocapstudio.studio.modelling import Modelling
from mocapstudio.studio.posing import Posing
from mocapstudio.studio.prop_editor import PropEditor
from mocapstudio.studio.prop_tools import PropMoving
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.rigging import Rigger
from mocapstudio.studio.studio import Studio


class WindowState:
    def __init__(self, studio: Studio, renderer: Renderer) -> None:
        self.studio, self.renderer, self.pointer, self.axis = studio, renderer, Pointer(), TimeAxis()
        self.files = Files(studio)
        self.downloads, self.rigger = Downloads(self.files), Rigger(self.files)
        self.exports, self.figure_files = Exports(self.files), FigureFiles(self.files)
        self.reducer, self.graph, self.editor = Reducer(studio), Graph(studio), FigureEditor(studio)
        self.browser = Browser(self.files)
        self.evaluator = Evaluator(studio, self.browser)
        self.cleaner = Cleaner(studio)
        self.explainer, self.inspector = Explainer(studio), Inspector(studio, self.cleaner)
        self.modelling, self.posing = Modelling(self.editor), Posing(self.editor)
        self.props = PropEditor(studio)
        self.prop_moving = PropMoving(self.props)
        self.side_tab, self.lower_tab = "compare", "plot"
        self.lower_share = 0.26  # of the window's height, for the plots
        self.plots_worst = False  # whether the plot and the table of joints show worst errors, and not means
        self.emitter_index = 0
        self.page: str | None = None  # a page of help or keys, or a form, that is open in a dialog
        self.mouse_hint = ""  # what the mouse does where it now is; set anew on every frame
        self._openings = self._listings = 0
        self._last_workshop: Modelling | Posing | None = None

    @property
    def document(self) -> Document:
        return self.studio.document

    def edit(self, name: str, change: Callable[..., Document], /, *arguments: Any, **options: Any) -> None:
        """Apply `change` to the document. Edits made while a mouse button stays down are one undo step."""
        changed = change(self.document, *arguments, **options)
        self.studio.edit(name, changed, is_gesture=bool(self.pointer.down))

    def length_unit(self, per: str = "") -> str:
        """What to write beside a length of the file's."""
        return f"{unit if (unit := self.document.unit) in CENTIMETRES else 'units'}{per}"

    def go_to(self, frame: float) -> None:
        self.studio.playback.pause_at(self.document, frame)

    def go_to_worst(self) -> None:
        """Of what the panel below the timeline shows."""
        if self.lower_tab == "keys" and self.studio.prepared.reduction:
            self.studio.go_to_worst_reduced()
        else:
            self.studio.go_to_worst()

    def keep_up(self) -> None:
        """Act on a change of document, or of the tool in the view."""
        if self._openings != self.studio.openings:
            self._greet_document()
        self.browser.follow()
        if self._listings != self.browser.listings:
            self._listings, self.side_tab = self.browser.listings, "clips"
        if (workshop := self.workshop) is not self._last_workshop:
            left, self._last_workshop = self._last_workshop, workshop
            if left is self.modelling and self.document.drawn:
                self.modelling.begin("select")  # finishes a chain that was being drawn
            if workshop:
                self.studio.camera = self.studio.placed_camera
                self.editor.keep_in_view(workshop.figure)

    def _greet_document(self) -> None:
        """Forget the selections, and show the tabs that suit it."""
        self._last_workshop = None
        self._openings, document = self.studio.openings, self.document
        self.editor.selected_id, self.emitter_index = None, 0
        self.props.selected_id = document.scene.props[0].id if document.scene.props else None
        self.modelling.cancel()
        if document.capture:
            self.side_tab = self.side_tab if self.side_tab not in ("model", "animate", "props") else "compare"
            self.lower_tab = self.lower_tab if self.lower_tab != "curves" else "plot"
            return
        self.lower_tab = "curves"
        self.side_tab = "props" if not document.drawn else "animate" if document.has_figure else "model"
        self.side_tab = "particles" if document.emitters else self.side_tab
        if document.drawn and document.is_empty:
            self.modelling.face("front")

    @property
    def shown_lower_tab(self) -> str | None:
        """Drawing a figure takes the room of the plots."""
        return None if isinstance(self.workshop, Modelling) else self.lower_tab

    @property
    def explains(self) -> bool:
        """Whether one of the plots that explain a result is open."""
        return self.shown_lower_tab in ("plot", "heat", "channels")

    @property
    def verdict(self) -> Verdict:
        """On the error that the open plot shows."""
        if not (self.explains and (explainer := self.explainer).label):
            return Verdict("")
        if self.studio.playback.playing:
            return Verdict("Pause, or click a peak, to see what causes it.")
        shows_rotation = {"heat": explainer.heats_rotation, "channels": explainer.quantity != "position"}
        return explainer.verdict(shows_rotation.get(self.lower_tab, False)) or Verdict("")

    @property
    def workshop(self) -> Modelling | Posing | None:
        """What the left button works on in the view, if not markers."""
        tools: dict[str, Modelling | Posing] = {"model": self.modelling, "animate": self.posing}
        return tools.get(self.side_tab) if self.document.drawn else None

    @property
    def prop(self) -> Prop | None:
        return self.props.selected

    @property
    def keyset(self) -> KeySet:
        """The keys that belong to the open tab."""
        if self.side_tab == "props" and (prop := self.prop):
            return PropKeys(self.studio, prop)
        if self.document.drawn and self.side_tab != "compare":
            return FigureKeys(self.studio, self.posing)
        return ComparisonKeys(self.studio)

    def erase_key(self) -> None:
        self.keyset.erase()

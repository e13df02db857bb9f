"""What every panel is given: the studio and its helpers, and the little state that is the window's own."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mocapstudio.document.document import Document
from mocapstudio.gui.pointer import Pointer
from mocapstudio.gui.time_axis import TimeAxis
from mocapstudio.render.renderer import Renderer
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files
from mocapstudio.studio.reducing import Reducer
from mocapstudio.studio.studio import Studio


@dataclass
class Desk:
    studio: Studio
    renderer: Renderer
    files: Files
    exports: Exports
    reducer: Reducer
    pointer: Pointer
    axis: TimeAxis = field(default_factory=TimeAxis)
    side_tab: str = "compare"
    lower_tab: str = "plot"
    lower_share: float = 0.2  # of the window's height, for the plots
    plots_worst: bool = False  # whether the plot and the table of joints show worst errors, and not means
    page: str | None = None  # a page of help or keys that is open in a dialog
    mouse_hint: str = ""  # what the mouse does where it now is; set anew on every frame

    @property
    def document(self) -> Document:
        return self.studio.document

    def edit(self, name: str, change: Callable[[Document], Document]) -> None:
        """Edits made while a mouse button stays down become one step of undo."""
        self.studio.edit(name, change(self.document), is_gesture=bool(self.pointer.down))

"""What the dialog for movies and figures sets."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mocapstudio.document.document import Document
from mocapstudio.rendering.filming import Style
from mocapstudio.verbs.render_plan import DRAWINGS, FOLDER, STILLS


@dataclass
class PictureChoices:
    """They last from one export to the next, so each format is given only those that the dialog shows."""

    style: Style = "studio"
    moment: Literal["playhead", "worst", "strobe"] = "playhead"
    poses: int = 6
    includes_worst: bool = False  # in a strobe
    overlay: bool = False
    is_labelled: bool = True
    labels: dict[str, str] = field(default_factory=dict)
    keep_numbers: bool = False

    def arguments(self, suffix: str, document: Document, playhead: int) -> dict[str, Any]:
        """For `render`."""
        has_others = len(document.layers) > 1
        labels = {name: text for name, text in self.labels.items() if text and name in document.labels}
        chosen: dict[str, Any] = {
            "style": None if suffix in DRAWINGS else self.style,
            "overlay": self.overlay and has_others,
            "no_labels": not self.is_labelled,
            "labels": labels if self.is_labelled else None,
            "keep_numbers": self.keep_numbers and suffix == FOLDER,
        }
        if suffix not in STILLS:
            return chosen
        if self.moment == "strobe":
            return chosen | {
                "strobe": self.poses,
                "frame": "worst" if self.includes_worst and has_others else None,
            }
        return chosen | {"frame": "worst" if self.moment == "worst" else playhead}

"""A figure, with every way to model and pose it."""

from dataclasses import dataclass

import numpy as np

from mocapstudio.model.arguments import checking_methods
from mocapstudio.model.clip import Clip
from mocapstudio.problems import UsageError, counted
from mocapstudio.rig import editing, mirroring, posing
from mocapstudio.rig.captured import captured_links
from mocapstudio.rig.linkage import Linkage


@checking_methods
@dataclass(frozen=True, eq=False, repr=False)
class Figure(Linkage):
    """Chains of links, at most one root link, and a pose. Every change returns a new figure.

    A link goes by its name or its id, and a chain by any of its links. Modelling works in the coordinates
    of the rest figure, and posing in those of the world. Angles are in degrees.

    >>> arm = Figure().add_chain([(0, 0, 0), (0, 30, 0), (0, 55, 0)], names=["Upper", "Fore"])
    >>> arm.reach("Fore", (20, 30, 10)).position("Fore")
    """

    @classmethod
    def from_clip(cls, clip: Clip, frame: int = 0) -> "Figure":
        """The clip's skeleton, posed as on `frame`. Its chains run from branch to branch."""
        if frame not in range(max(clip.frame_count, 1)):
            raise UsageError(f"there is no frame {frame} in a clip of {counted(clip.frame_count, 'frame')}")
        shown = clip.at(np.array([int(frame)])) if clip.frame_count else Clip.at_rest(clip.skeleton)
        return cls().rebuilt(*captured_links(clip.skeleton, shown.coordinates[0]))

    add_chain = editing.add_chain
    set_root = editing.set_root
    attach = editing.attach
    detach = editing.detach
    set_joint = editing.set_joint
    set_limits = editing.set_limits
    move_joint = editing.move_joint
    move_tip = editing.move_tip
    set_length = editing.set_length
    rename = editing.rename
    delete_link = editing.delete_link
    delete_chain = editing.delete_chain
    mirror = mirroring.mirror

    position = posing.position
    orientation = posing.orientation
    reach = posing.reach
    orient = posing.orient
    turn = posing.turn
    set_values = posing.set_values
    move_root = posing.move_root
    at_rest = posing.at_rest

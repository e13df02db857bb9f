"""The gait in a job's traces, found only if it is asked for, with what a user should know of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Motion
from mocapstudio.model.gait.cycles import Cycles
from mocapstudio.model.gait.feet import Foot, find_feet
from mocapstudio.model.gait.strides import Gait, find_gait
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError, counted, notice, one_of, quoted, warn
from mocapstudio.verbs.arguments import Names

_ALIGNED = np.cos(np.radians(30))


@dataclass(frozen=True)
class Walking:
    traces: Traces
    named_feet: Names | None = None
    up: str | None = None

    @cached_property
    def _body(self) -> Body:
        return Body(self.traces.original, up=self.up)

    @cached_property
    def _feet(self) -> list[Foot]:
        skeleton = self._body.skeleton
        feet = find_feet(self._body, choose_nodes(skeleton, self.named_feet) if self.named_feet else ())
        if skeleton.is_marker_set and not self.named_feet:
            names = (quoted(skeleton.names[node]) for foot in feet for node in foot.rear + foot.front)
            notice(f"the feet are taken to be {one_of(names, 'and')} (--feet chooses others)")
        return feet

    def _gait_of(self, motion: Motion) -> Gait:
        scale = self.traces.unit.centimetres if self.traces.unit else 1.0
        return find_gait(motion, self.traces.moving, self._feet, self._body, scale)

    @cached_property
    def _original(self) -> Gait:
        gait = self._gait_of(self.traces.original)
        if gait.belt_speed:
            notice(
                f"the ground moves at {gait.belt_speed:.4g} {self.traces.length_unit}/s, as on a treadmill, "
                "and strides are measured along it"
            )
        return gait

    @cached_property
    def gaits(self) -> dict[str, Gait]:
        """Each method's own."""
        gaits = {
            label: self._original if motion is self.traces.original else self._gait_of(motion)
            for label, motion in self.traces.motions.items()
        }
        if not any(gait.events for gait in gaits.values()):
            warn("no foot is seen to land or to lift, so there are no events")
        return gaits

    def cycles(self) -> Cycles:
        """At the original's steady strides."""
        gait, traces = self._original, self.traces
        if not (strides := gait.steady_strides):
            raise MocapError(
                f"there is no whole gait cycle in frames {traces.start} to {traces.end}: "
                "it takes two landings of the same foot"
            )
        if odd := len(gait.strides) - len(strides):
            notice(f"the cycles leave out {counted(odd, 'stride')} of unusual duration (--events lists all)")
        first = strides[0].way
        turns = any(s.way @ first < _ALIGNED * np.linalg.norm(s.way) * np.linalg.norm(first) for s in strides)
        if turns and not (traces.orders or traces.reference):
            notice(
                "the strides go different ways, so only heights compare well (--relative-to follows a joint)"
            )
        return Cycles(traces, strides)

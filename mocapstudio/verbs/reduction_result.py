"""What `reduce` gives for one clip."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mocapstudio.problems import Tick
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.reduction.sweep import Sweep, sweep
from mocapstudio.verbs.reduction_summary import Summary, flat_row, summary_lines
from mocapstudio.verbs.results import Result, Row

if TYPE_CHECKING:
    from rich.table import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reduction(FittedKeys, Result):
    """What `reduce` gives. Lengths are in `unit`, angles in degrees, and frames are the source's numbers."""

    file: str | None
    output: str | None
    bytes: int | None
    seconds: float  # after loading
    cleaning: dict[str, Any] | None = None  # what was done to the clip first
    _name: str

    __repr__ = Result.__repr__  # and not that of its keys

    def __iter__(self) -> Iterator[Row]:
        yield flat_row(self.to_dict())

    def _shown(self) -> Iterator["str | Table"]:
        return summary_lines(self._summary())

    def _summary(self) -> Summary:
        task = self._task
        numbers = (task.end - task.start + 1) * len(task.clip.skeleton.columns)
        centimetres = task.file_unit and task.file_unit.centimetres / task.report_scale
        return Summary(self._name, self.to_dict(), task.source.frame_count, numbers, centimetres)

    def _sweep(self, tick: Tick) -> Sweep:
        return sweep(self, tick)

"""Deciding which of the scanned numbers are whole frames, and what to say about the rest."""

import re

import numpy as np

from mocapstudio.formats.bvh.filling import fill, filled_runs
from mocapstudio.formats.bvh.scanner import Scan, scan
from mocapstudio.formats.bvh.source import Source
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Filled
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError, counted, quoted, warn

_WORD = re.compile(rb"[^\s]{1,80}")
_LINE_END = re.compile(rb"[\r\n]|\Z")
_ANYTHING = re.compile(rb"[^\s\x00]")
_FUSED = re.compile(rb"[+-]?[\d.,]+(?:e[+-]?\d+)?-[\d.,]", re.I)
_NEXT_FILE = re.compile(rb"(?:\xef\xbb\xbf)?HIERARCHY", re.I)


def read_rows(
    source: Source, skeleton: Skeleton, declared: int | None, rest: Floats | None
) -> tuple[Floats, tuple[Filled, ...]]:
    """The frames after the cursor, `(frames, channels)`, and what in them was filled.

    `rest`, a value for each channel, allows that.
    """
    found = scan(source.content, source.cursor)
    if found.stop is not None and _FUSED.match(source.content, found.stop):
        found = _parted_at_minus_signs(source, found, max(len(skeleton.columns), 1))
    rows = _Rows(source, skeleton, found, declared)
    frames = rows.whole_frames()
    if found.commas and found.points:
        comma = source.content.find(b",", source.cursor)
        raise source.error("the rows mix commas with decimal points; values need spaces between them", comma)
    if found.commas:
        warn(source.message("the numbers have decimal commas, which are read as points", None))
    finite = np.isfinite(frames)
    if finite.all():
        return frames, ()
    if rest is None:
        raise rows.not_finite(int(finite.argmin()))
    rows.repair(frames, finite, rest)
    return frames, filled_runs(skeleton, finite)


def _parted_at_minus_signs(source: Source, fused: Scan, width: int) -> Scan:
    """Columns of fixed width leave no room before a minus. Parting counts only if it gives more frames."""
    rows = source.content[source.cursor :].replace(b"-", b" -").replace(b"e -", b"e-").replace(b"E -", b"E-")
    parted = scan(content := source.content[: source.cursor] + rows, source.cursor)
    if len(parted.values) // width <= len(fused.values) // width:
        return fused
    warn(source.message("a minus sign with no space before it is read as the start of a number", fused.stop))
    source.content = content
    return parted


class _Rows:
    def __init__(self, source: Source, skeleton: Skeleton, found: Scan, declared: int | None) -> None:
        self.source, self.skeleton, self.found, self.declared = source, skeleton, found, declared
        self.width = len(skeleton.columns)

    def whole_frames(self) -> Floats:
        found, source = self.found, self.source
        misfits = np.flatnonzero(found.widths != self.width)
        count = int(misfits[0]) if len(misfits) else len(found.widths)
        leftover = ""
        if len(misfits) and self._is_wrapped():
            warn(source.message("the frames do not have a line each, but the count of values fits", None))
            count, position = len(found.values) // self.width, found.stop
        elif len(misfits):
            position = int(found.starts[count])
            leftover = self._judge_misfit(count)
        else:
            position = found.stop
        if position is not None and not leftover:
            leftover = self._judge_text(count, position)
        self._warn_of_counts(count, leftover, position)
        return found.values[: count * self.width].reshape(count, self.width)

    def _is_wrapped(self) -> bool:
        """Whether the values fill the declared frames exactly, and not because two faults cancel out."""
        widths = self.found.widths
        if not self.declared or not self.width or len(self.found.values) != self.declared * self.width:
            return False
        frames_ending_a_line = np.count_nonzero(np.cumsum(widths) % self.width == 0)
        is_mostly_unwrapped = len(widths) == self.declared or 2 * (widths == self.width).sum() > len(widths)
        return frames_ending_a_line in (self.declared, len(widths)) or not is_mostly_unwrapped

    def _judge_misfit(self, row: int) -> str:
        """Why a line with the wrong count of numbers may be left out; raises if it may not."""
        found = self.found
        position, width = int(found.starts[row]), int(found.widths[row])
        is_last = row == len(found.widths) - 1
        if is_last and found.stop is not None and found.stopped_in_row:
            word = _WORD.match(self.source.content, found.stop)
            ends_file = word is None or not _ANYTHING.search(self.source.content, word.end())
            is_cut = word is None or re.fullmatch(rb"[+-]?([\d.,]+[eE][+-]?|\.)?\x00*", word[0])
            if row and ends_file and is_cut and width < self.width:
                return "the last row is cut short"
            if not self._all_declared(row) or self._row_follows(position):
                raise self._not_a_number(found.stop, width)
        elif row and is_last and width < self.width and not self._row_follows(position):
            return "the last row is cut short"
        if self._all_declared(row) and not self._row_follows(position):
            return "text follows the last frame"
        raise self.source.error(
            f"this row has {counted(width, 'value')}, but the hierarchy has {counted(self.width, 'channel')}",
            position,
        )

    def _judge_text(self, rows: int, position: int) -> str:
        """Why text after `rows` whole frames may be left out; raises if it may not."""
        content = self.source.content
        if _NEXT_FILE.match(content, position):
            return "a second BVH file follows the last frame"
        line_end = _LINE_END.search(content, position)
        assert line_end
        words = len(content[position : min(line_end.start(), position + (1 << 22))].split())
        is_spoilt_row = words == self.width and not self.found.stopped_in_row
        if self._row_follows(position) or ((is_spoilt_row or not rows) and not self._all_declared(rows)):
            raise self._not_a_number(position, self.width if self.found.stopped_in_row else 0)
        return "text follows the last frame"

    def _all_declared(self, rows: int) -> bool:
        return self.declared is not None and rows >= self.declared

    def _row_follows(self, position: int) -> bool:
        """Whether a whole row stands on a later line, which would be lost if reading ended at `position`."""
        row = rb"[\r\n][ \t]*+(?:[+\-.,\d][+\-.,\deE]*+[ \t]*+){%d}(?=[\r\n]|\Z)" % max(self.width, 1)
        found = re.compile(row).search(self.source.content, position)
        return found is not None and not _NEXT_FILE.search(self.source.content, position, found.start())

    def _warn_of_counts(self, count: int, leftover: str, position: int | None) -> None:
        kept = counted(count, "whole row")
        if leftover:
            claim = "" if self.declared is None else f" (the header says {self.declared})"
            warn(self.source.message(f"{leftover} and is left out; kept {kept}{claim}", position))
        elif self.declared not in (None, count):
            warn(
                self.source.message(
                    f"the header says {self.declared} frames, but kept the {kept} found", None
                )
            )

    def _channel(self, column: int) -> str:
        node, channel = self.skeleton.columns[column]
        return f"{channel} of joint {quoted(self.skeleton.names[node])}"

    def _not_a_number(self, position: int, column: int) -> MocapError:
        word = _WORD.match(self.source.content, position)
        shown = quoted(word[0].decode("utf-8", "replace") if word else "", limit=30)
        place = f" for {self._channel(column)}" if column < self.width else ""
        hint = "; values need spaces between them" if re.search(r"\d[,;]\S*[,;.]|\.\d*[,;]", shown) else ""
        return self.source.error(f"{shown} is not a number{place}{hint}", position)

    def _position_of_value(self, index: int) -> int:
        return int(self.found.starts[np.searchsorted(np.cumsum(self.found.widths), index, side="right")])

    def not_finite(self, index: int) -> MocapError:
        frame, column = divmod(index, self.width)
        return self.source.error(
            f"{self._channel(column)} is NaN or infinite on frame {frame} "
            "(--repair fills such values from their neighbours)",
            self._position_of_value(index),
        )

    def repair(self, frames: Floats, finite: np.ndarray, rest: Floats) -> None:
        """Fill the gaps in each channel, and say so."""
        is_known = finite.any(axis=0)
        if len(blank := np.flatnonzero(~is_known)):
            frames[:, blank] = rest[blank]
            others = f" ({counted(len(blank) - 1, 'more channel')} alike)" if len(blank) > 1 else ""
            cause = f"{self._channel(blank[0])} is NaN or infinite on every frame, so it takes its rest value"
            warn(self.source.message(cause + others, None))
        fill(self.skeleton, frames, finite | ~is_known)
        if count := int(np.count_nonzero(~finite[:, is_known])):
            cause = f"repaired {counted(count, 'value')} of NaN or infinity from the neighbouring frames"
            warn(self.source.message(cause, None))

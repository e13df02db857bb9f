"""The typeface of plots, movies and the window: DejaVu Sans, with letters that it lacks lent by the system.

They are copied into one small TrueType file. Neither Pillow nor Dear PyGui falls back from font to font, and
a PDF cannot embed the PostScript outlines of most Japanese and Chinese fonts as TrueType.
"""

import functools
import importlib.util
import itertools
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocapstudio.formats.scratch import lasting_folder
from mocapstudio.problems import notice, quoted

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

# Letters that are known to be in DejaVu Sans without opening it: Latin, and the signs that we use.
_UNCOMMON = re.compile("[^\0-\u02af\u2000-\u2064\u2190-\u2311\u2500-\u269c]")
# Plain faces for Japanese, Chinese and Korean on Linux, Windows and macOS, by their files' names.
_PREFERRED = re.compile(r"sanscjk|hansans|yugoth[rm]|meiryo|msyh|malgun|hiragino|w3\.|applesdgothic", re.I)
_NOT_PLAIN = re.compile(r"bold|black|heavy|light|thin|italic|oblique|serif|(bd|b|l|sl)\.", re.I)
_lock, _numbers = threading.Lock(), itertools.count()
_folder = functools.cache(lasting_folder)
_told: set[str] = set()


@functools.cache
def font_file(bold: bool = False) -> Path:
    """DejaVu Sans, from Matplotlib's data. Importing Matplotlib to ask would be slow."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"


def lacking(text: str) -> frozenset[str]:
    """The letters of `text` that DejaVu Sans does not have."""
    return frozenset(c for c in _UNCOMMON.findall(text) if c.isprintable() and not _has(font_file(), c))


def font_for(text: str, bold: bool = False) -> Path:
    """A font that draws `text`, as far as any on this machine does."""
    letters = lacking(text)
    with _lock:
        lent = frozenset(letter for letter in letters if _lender(letter))
        if letters - lent and not _told:
            _told.update(letters - lent)
            notice(
                f"no font on this machine has {quoted(''.join(sorted(letters - lent)), 12)}, so such letters "
                "are drawn as ?; install one that does, such as Noto Sans CJK"
            )
        return _with_letters(letters, bold) if letters else font_file(bold)


def is_drawable(text: str) -> bool:
    with _lock:
        return all(map(_lender, lacking(text)))


def system_fonts() -> list[Path]:
    """Looked for afresh: Matplotlib's cache never learns of a font installed after its first run."""
    from matplotlib.font_manager import findSystemFonts

    # macOS's LastResort has a box for every letter.
    found = [Path(file) for file in findSystemFonts() if "lastresort" not in file.lower()]
    return sorted(found, key=lambda f: (not _PREFERRED.search(f.name), bool(_NOT_PLAIN.search(f.name)), f))


@functools.cache
def _candidates() -> list[Path]:
    return system_fonts()


@functools.lru_cache(maxsize=4)
def _face(file: Path) -> "FT2Font":
    """Of a collection, the first."""
    from matplotlib.ft2font import FT2Font

    return FT2Font(str(file))


if hasattr(os, "register_at_fork"):  # or workers would move one another's place in its open file
    os.register_at_fork(after_in_child=_face.cache_clear)


def _has(file: Path, letter: str) -> bool:
    try:
        return _face(file).scalable and _face(file).get_char_index(ord(letter)) != 0
    except (OSError, RuntimeError):  # damaged, or of bitmaps alone
        return False


@functools.cache
def _lender(letter: str) -> Path | None:
    return next((file for file in _candidates() if _has(file, letter)), None)


@functools.cache
def _with_letters(letters: frozenset[str], bold: bool) -> Path:
    from fontTools.ttLib import TTFont

    file = _folder() / f"{os.getpid()}-{next(_numbers)}.ttf"  # forked workers share the folder
    with TTFont(font_file(bold), recalcBBoxes=False, recalcTimestamp=False) as font:
        glyphs, widths = font["glyf"], font["hmtx"]
        tables = [table for table in font["cmap"].tables if table.isUnicode()]
        for letter in sorted(letters):
            name = "question"
            if lender := _lender(letter):
                name = f"u{ord(letter):05X}"
                glyphs[name], advance = _glyph(lender, letter, font["head"].unitsPerEm)
                glyphs[name].recalcBounds(glyphs)
                widths[name] = advance, glyphs[name].xMin
            for table in tables:
                if table.format == 12 or ord(letter) <= 0xFFFF:
                    table.cmap[ord(letter)] = name
        font.setGlyphOrder(glyphs.glyphOrder)
        font["maxp"].maxPoints = font["maxp"].maxContours = 4096
        font.save(file)
    return file


@functools.cache
def _glyph(lender: Path, letter: str, em: int) -> tuple[Any, int]:
    """A TrueType outline, and its advance."""
    from fontTools.pens.cu2quPen import Cu2QuPen
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    face = _face(lender)
    face.set_size(em, 72)
    advance = face.load_char(ord(letter)).linearHoriAdvance / 65536
    pen = Cu2QuPen(outline := TTGlyphPen(None), max_err=1.0)
    moves = {1: pen.moveTo, 2: pen.lineTo, 3: pen.qCurveTo, 4: pen.curveTo}
    for code, points in _segments(face):
        moves[code](*points) if code in moves else pen.closePath()
    return outline.glyph(), round(advance)


def _segments(face: "FT2Font") -> Iterator[tuple[int, list[tuple[float, float]]]]:
    from matplotlib.path import Path as Outline

    vertices, codes = face.get_path()
    for numbers, code in Outline(vertices, codes).iter_segments(simplify=False) if len(codes) else ():
        yield int(code), [(x, y) for x, y in numbers.reshape(-1, 2).tolist()]

"""Letters that DejaVu Sans lacks, set against the fonts that lend them."""

import atexit
import os

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTCollection, TTFont
from PIL import Image, ImageDraw, ImageFont

import mocapstudio
from mocapstudio.formats import fonts
from mocapstudio.problems import reporting_to
from tests.support.clips import random_clip
from tests.support.needs import require


def inked(file, text):
    picture = Image.new("L", (400, 160))
    ImageDraw.Draw(picture).text((10, 120), text, 255, ImageFont.truetype(file, 100), anchor="ls")
    return np.asarray(picture) > 127


@pytest.fixture
def machine_with(monkeypatch):
    """Pretends that the system has only these fonts."""

    def forget():
        for cached in (fonts._candidates, fonts._lender, fonts._with_letters, fonts._glyph):
            cached.cache_clear()
        fonts._told.clear()

    def install(*files):
        forget()
        monkeypatch.setattr(fonts, "system_fonts", lambda: list(files))

    yield install
    forget()


def collection_with_a_triangle(path, letter):
    """PostScript outlines in a .ttc, as the fonts of macOS and Linux are."""
    pen, builder = T2CharStringPen(1000, None), FontBuilder(1000, isTTF=False)
    pen.moveTo((0, 0))
    pen.lineTo((800, 0))
    pen.lineTo((0, 800))
    pen.closePath()
    builder.setupGlyphOrder(names := [".notdef", "triangle"])
    builder.setupCharacterMap({ord(letter): "triangle"})
    builder.setupCFF("Made", {}, {name: pen.getCharString() for name in names}, {})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Made", "styleName": "Regular"})
    collection = TTCollection()
    collection.fonts = [builder.font]
    collection.save(path)
    return path


def test_a_letter_is_lent_by_the_first_font_that_has_it(machine_with, tmp_path):
    (damaged := tmp_path / "damaged.ttf").write_text("no font")
    machine_with(damaged, fonts.font_file(), collection_with_a_triangle(tmp_path / "a.ttc", "𠮷"))
    file = fonts.font_for("a𠮷")
    assert inked(file, "𠮷").sum() == pytest.approx(80 * 80 / 2, rel=0.04)
    assert ImageFont.truetype(file, 100).getlength("𠮷") == pytest.approx(100, abs=1)
    assert (inked(file, "Ωa") == inked(fonts.font_file(), "Ωa")).all() and file.stat().st_size < 1e6


def test_with_no_such_font_there_is_one_notice_and_no_warning(machine_with, tmp_path, recwarn):
    machine_with()
    told = []
    with reporting_to(lambda _, message: told.append(message)):
        for name in ("a.pdf", "b.png"):
            mocapstudio.render(
                random_clip(0), tmp_path / name, style="paper", labels={"original": f"歩{name}"}
            )
    assert len([text for text in told if "no font on this machine has '歩'" in text]) == 1
    assert not recwarn.list and (inked(fonts.font_for("歩"), "歩") == inked(fonts.font_file(), "?")).all()


def test_japanese_chinese_and_korean_look_as_the_systems_font_draws_them():
    require(fonts.is_drawable("歩く汉걷"), "fonts-noto-cjk")
    for letter in "歩く汉걷":
        ours, theirs = inked(fonts.font_for("歩く汉걷"), letter), inked(fonts._lender(letter), letter)
        assert (ours & theirs).sum() > 0.8 * (ours | theirs).sum()


def test_the_letters_taken_on_trust_are_in_the_font():
    trusted = [c for c in map(chr, range(0x3000)) if c.isprintable() and not fonts._UNCOMMON.match(c)]
    with TTFont(fonts.font_file()) as font:
        assert len(trusted) > 1000 and set(map(ord, trusted)) <= set(font.getBestCmap())


def test_a_plot_draws_a_markers_name_in_its_own_letters(tmp_path, recwarn):
    require(fonts.is_drawable("頭足"), "fonts-noto-cjk")
    pictures = []
    for name in "頭足":
        (markers := tmp_path / "markers.txt").write_text(f"{name} joint1 0 0 0\n", "utf-8")
        mocapstudio.trace(random_clip(0), tmp_path / "a.png", markers=markers)
        pictures.append(np.asarray(Image.open(tmp_path / "a.png")))
    assert (pictures[0] != pictures[1]).any() and not recwarn.list


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_neither_deletes_nor_overwrites_the_fonts_of_its_parent(machine_with, tmp_path):
    collection_with_a_triangle(lender := tmp_path / "made.ttc", "舞")
    machine_with(lender)
    before = fonts.font_for("舞")
    if not (child := os.fork()):
        try:
            atexit._clear()  # as multiprocessing does in newer Pythons
            (tmp_path / "made").write_text(str(fonts.font_for("舞", bold=True)))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert inked(before, "舞").any()
    assert str(fonts.font_for("舞歩")) != (tmp_path / "made").read_text()

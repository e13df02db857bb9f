"""The paper style, read back by Poppler, an XML parser and Pillow, and set against OpenGL's picture."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image
from scipy import ndimage

import mocapstudio
from mocapstudio.document.viewing import Stage
from mocapstudio.files.opening import open_document
from mocapstudio.formats.table import is_ours
from mocapstudio.rendering.filming import Film, Look
from mocapstudio.rendering.paper.marks import around_circles, rounded
from mocapstudio.rendering.paper.sheet import paper_picture
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.rendering.shot import Mesh, Pane, Rectangle, Shot, View, capsules
from mocapstudio.rendering.textures import Texture
from tests.support.gltf_files import character
from tests.support.needs import require

WALK = mocapstudio.sample_path("walk")
FIGURE = {"methods": "quat-slerp", "every": 20, "end": 100, "strobe": 2, "size": "600x400"}
LABEL = "Ours <b>&$x$ 50%"
RED, BLUE = (0.9, 0.1, 0.1, 1.0), (0.1, 0.1, 0.9, 1.0)


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    """One figure in each format, made with OpenGL out of reach and under a user's own Matplotlib settings."""
    folder = tmp_path_factory.mktemp("figures")
    own = {"pdf.fonttype": 3, "svg.fonttype": "path", "savefig.bbox": "tight", "text.usetex": True}
    with pytest.MonkeyPatch.context() as patch, matplotlib.rc_context(own):
        patch.setattr(Renderer, "_start", None)
        for suffix in ("pdf", "svg", "png"):
            mocapstudio.render(
                WALK, folder / f"a.{suffix}", style="paper", labels={"quat-slerp": LABEL}, **FIGURE
            )
    return folder


def poppler(tool, *arguments):
    require(shutil.which(tool), "poppler-utils")
    done = subprocess.run([tool, *map(str, arguments)], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def on_white(picture):
    pixels = np.asarray(picture) / 255
    return pixels[..., :3] * pixels[..., 3:] + 1 - pixels[..., 3:]


def shot_of(solids=(), meshes=(), lines=()):
    view = View(np.array([0.0, 0.0, 10.0]), np.eye(3), 800.0, np.zeros(3))
    pane = Pane(Rectangle(0, 0, 240, 240), solids, (), lines, np.zeros((1, 3)), meshes)
    return Shot((240, 240), view, [pane], [], Stage(floor=False), 1.0, -5.0, 0.0)


def bone(start, end, colour, radii=(0.2, 0.1)):
    return capsules(np.array([start], float), np.array([end], float), radii, (colour, colour))


def test_a_pdf_is_vectors_and_truetype_text(figures):
    file = figures / "a.pdf"
    assert poppler("pdfimages", "-list", file).splitlines()[2:] == []
    fonts = poppler("pdffonts", file).splitlines()[2:]
    assert fonts and all("TrueType" in font and "yes" in font for font in fonts)
    assert LABEL in poppler("pdftotext", file, "-")
    assert "144 x 96 pts" in poppler("pdfinfo", file)


def test_a_pdf_prints_as_the_png_looks(figures):
    poppler("pdftoppm", "-r", 300, "-png", "-singlefile", figures / "a.pdf", figures / "printed")
    with Image.open(figures / "printed.png") as printed, Image.open(figures / "a.png") as picture:
        ours, theirs = on_white(picture), np.asarray(printed.convert("RGB"))[:400, :600] / 255
    apart = ndimage.uniform_filter(ours - theirs, (5, 5, 0))
    assert (ours.min(axis=2) < 0.6).mean() > 0.02 and (np.abs(apart).max(axis=2) > 0.15).mean() < 0.002


def test_an_svg_is_paths_and_text(figures):
    elements = [
        (each.tag.partition("}")[2], each.text) for each in ElementTree.parse(figures / "a.svg").iter()
    ]
    tags = [tag for tag, _ in elements]
    assert tags.count("path") > 300 and not {"image", "b", "script"} & set(tags)
    assert {("text", LABEL), ("text", "original")} <= set(elements)


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_a_figure_is_known_as_ours_and_repeats_exactly(figures, tmp_path, suffix):
    again = tmp_path / f"b.{suffix}"
    mocapstudio.render(WALK, again, style="paper", labels=f"quat-slerp={LABEL}", **FIGURE)
    assert is_ours(again) and again.read_bytes() == (figures / f"a.{suffix}").read_bytes()


def test_a_png_is_clear_and_is_300_to_the_inch(figures):
    with Image.open(figures / "a.png") as picture:
        assert (picture.mode, picture.size) == ("RGBA", (600, 400))
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert 0.5 < (np.asarray(picture)[..., 3] == 0).mean() < 0.98


def test_alpha_is_straight_so_an_edge_has_no_fringe():
    shot = shot_of([bone((-1, -0.7, 0), (1, 0.6, 0), RED)])
    clear = paper_picture(shot, is_clear=True)
    pixels = np.asarray(clear).astype(int)
    soft = pixels[(pixels[..., 3] > 30) & (pixels[..., 3] < 225)]
    assert len(soft) > 200 and np.percentile(np.abs(soft[:, :3] - np.median(soft[:, :3], 0)), 80) <= 3
    assert np.abs(on_white(clear) - np.asarray(paper_picture(shot, is_clear=False)) / 255).max() < 0.02


@pytest.mark.parametrize("near", [RED, BLUE])
def test_the_nearer_of_two_things_hides_the_other(near):
    far = BLUE if near is RED else RED
    ahead, behind = bone((-1, 0, 1), (1, 0, 1), near), bone((0, -1, -1), (0, 1, -1), far)
    box = Mesh("box", np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.3, 0.0]]), (0.1, 0.9, 0.1))
    pixels = np.asarray(paper_picture(shot_of([ahead, behind], [box]), is_clear=False))
    assert [pixels[y, 120].argmax() for y in (120, 95, 60)] == [np.argmax(near[:3]), 1, np.argmax(far[:3])]


@pytest.mark.parametrize("shape", ["sphere", "box", "cylinder", "cone", "disk"])
def test_paper_and_opengl_draw_the_same_shot(renderer, shape):
    image = np.zeros((8, 8, 4), np.uint8)
    image[:4, :4, 0] = image[:4, 4:, 1] = image[4:, :, 2] = image[..., 3] = 255
    turn = np.linalg.qr(np.array([[1, 0.3, 0.5], [-0.2, 1, -0.6], [0.1, 0.4, 1]]))[0] * [1.6, 1.2, 1.4]
    prop = Mesh(shape, np.column_stack([turn, (0.3, 0.2, 0)]), (1, 1, 1), Texture(image), glow=1.0)
    trail = bone((-1.3, 1.3, 0), (1, 1.2, 0), BLUE, (3.0, 3.0))
    shot = shot_of([bone((-1.1, -1.1, 1), (0.5, -0.9, 2), RED)], [prop], [trail])
    ours, theirs = np.asarray(paper_picture(shot, is_clear=True)), renderer.draw(shot)[..., :3].astype(int)
    empty = renderer.draw(replace(shot, panes=shot_of().panes))[..., :3]
    drawn, shown = ours[..., 3] > 128, np.abs(theirs - empty).max(axis=2) > 12
    assert (drawn & shown).sum() > 0.92 * (drawn | shown).sum() > 8000
    assert (ours[..., :3].argmax(axis=2) == theirs.argmax(axis=2))[drawn & shown].mean() > 0.95


def test_an_outline_holds_just_the_circles_between_its_ends():
    rng = np.random.default_rng(0)
    starts, ends, radii = (
        rng.uniform(-1, 1, (40, 2)),
        rng.uniform(-1, 1, (40, 2)),
        rng.uniform(0.1, 1.5, (2, 40)),
    )
    ends[0] = starts[0]
    marks, shares = rounded(around_circles(starts, ends, *radii), RED, 0.0), np.linspace(0, 1, 400)[:, None]
    for outline, start, end, (first, last) in zip(marks.points, starts, ends, radii.T, strict=True):
        edge = Outline(1000 * outline, marks.codes).to_polygons()[0] / 1000
        centres, reach = start + shares * (end - start), first + shares * (last - first)
        outside = (np.linalg.norm(edge - centres[:, None], axis=2) - reach).min(axis=0)
        assert np.abs(outside).max() < 0.02 * max(first, last)


def test_a_movie_on_paper_is_white_and_may_have_no_labels(cli, tmp_path):
    flags = "--style", "paper", "--end", 2, "--every", 2, "--methods", "quat-slerp", "--size", "320x180"
    inked = []
    for name, more in {"a": (), "b": ("--no-labels",)}.items():
        assert cli("render", WALK, "-o", tmp_path / name, *flags, *more).code == 0
        with Image.open(tmp_path / name / "frame_00001.png") as picture:
            assert (picture.mode, picture.getpixel((319, 0))) == ("RGB", (255, 255, 255))
            inked.append((np.asarray(picture)[:18, :70].max(axis=2) < 100).sum())
    assert inked[0] > 20 and inked[1] == 0


@pytest.mark.parametrize("example", ["solar.scene", "sparks.mocap.json", "arm.mocap.json"])
def test_props_sparks_and_drawn_figures_go_on_paper(cli, tmp_path, example):
    file = Path(__file__).parents[2] / "data" / "examples" / example
    done = cli(
        "render", file, "-o", tmp_path / "a.png", "--style", "paper", "--strobe", 2, "--end", 12, "--json"
    )
    assert json.loads(done.out)["frames"] == [0, 12]
    with Image.open(tmp_path / "a.png") as picture:
        assert (np.asarray(picture)[..., 3] == 255).mean() > 0.02


def test_a_skin_covers_on_paper_what_it_does_in_opengl(renderer, tmp_path):
    document = open_document(character(frames=21).write(tmp_path / "hero.glb")).with_methods(())
    document = replace(document, stage=Stage(floor=False))
    cast, look = prepare(document).cast, Look(style="paper", size=(240, 240), is_labelled=False)
    shot = Film(document, cast, look).shot(9)
    skinned = replace(shot, panes=[replace(shot.panes[0], lines=[])])
    theirs, empty = (renderer.draw(replace(shot, panes=s.panes)).astype(int) for s in (skinned, shot_of()))
    drawn, shown = np.asarray(paper_picture(skinned, True))[..., 3] > 128, np.abs(theirs - empty).max(2) > 12
    assert shown.sum() > 500 and drawn[shown].mean() > 0.98
    assert ndimage.binary_dilation(shown, iterations=3)[drawn].mean() > 0.97  # it has an outline
    bones = Film(document, cast, replace(look, bones=True)).shot(9).panes[0]
    assert bones.solids and not bones.skins and not shot.panes[0].solids

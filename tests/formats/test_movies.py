"""Pictures and movies, read back by Pillow and ffmpeg."""

import tempfile

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mocapstudio import MocapError
from mocapstudio.formats import movies

SIZE = (70, 38)  # neither is a multiple of 16
COLOURS = [(200, 40, 30), (20, 180, 60), (20, 180, 60), (30, 60, 210), (113, 97, 141)]


def pictures(count=None):
    return (Image.new("RGB", SIZE, colour) for colour in COLOURS[:count])


@pytest.mark.parametrize("folder", ["plain", "shots.zip"])
def test_an_mp4_keeps_its_size_rate_and_colours(tmp_path, folder):
    (tmp_path / folder).mkdir()
    movies.write_mp4(pictures(), path := tmp_path / folder / "a.mp4", SIZE, 12.5)
    facts, *frames = imageio_ffmpeg.read_frames(path)
    assert (facts["size"], facts["fps"]) == (SIZE, 12.5) and "bt709" in facts["pix_fmt"]
    assert np.abs([list(frame[:3]) for frame in frames] - np.array(COLOURS)).max() <= 4


def test_a_gif_has_a_palette_made_from_all_its_pictures(tmp_path, monkeypatch):
    (scratch := tmp_path / "it's [a,b]; 5%d").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    movies.write_gif(pictures(), tmp_path / "a.gif", SIZE, 20)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.info["loop"]) == (SIZE, 0)
        seen = [(*f.convert("RGB").getpixel((9, 9)), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    assert np.abs(np.array(seen)[:, :3] - COLOURS).max() <= 1  # ffmpeg finds its palette in another space
    assert [delay for *_, delay in seen] == [50] * len(COLOURS)


def test_a_movie_that_ffmpeg_refuses_is_an_error_and_no_file(tmp_path):
    with pytest.raises(MocapError, match=r"a\.mp4: .*cannot be written: ffmpeg stopped"):
        movies.write_mp4([Image.new("RGB", (71, 39))], tmp_path / "a.mp4", (71, 39), 25)
    assert not list(tmp_path.iterdir())


def test_every_png_says_who_made_it(tmp_path):
    movies.write_still(next(pictures()), tmp_path / "still.png")
    movies.write_numbered(pictures(1), tmp_path)
    for path in tmp_path / "still.png", movies.numbered_path(tmp_path, 0):
        with Image.open(path) as picture:
            assert (picture.info["Software"], picture.getpixel((0, 0))) == ("mocapstudio", COLOURS[0])


def test_only_our_own_stale_pictures_are_deleted(tmp_path):
    def numbers():
        return sorted(int(file.stem[6:]) for file in tmp_path.iterdir())

    movies.write_numbered(pictures(), tmp_path)
    movies.numbered_path(tmp_path, 3).write_text("someone else's")
    movies.write_still(next(pictures()), movies.numbered_path(tmp_path, 9))
    movies.write_numbered(pictures(2), tmp_path, first=55)
    assert numbers() == [0, 1, 2, 3, 4, 9, 55, 56]
    movies.write_numbered(pictures(2), tmp_path)
    assert numbers() == [0, 1, 3, 9, 55, 56]

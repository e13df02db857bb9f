from functools import partial
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio import Clip
from mocapstudio.document.capture import Capture, Reading
from mocapstudio.document.document import new_document
from mocapstudio.document.viewing import Camera
from mocapstudio.files.changes import keyed
from mocapstudio.maths.arrays import thinned
from mocapstudio.model.body import Body
from mocapstudio.model.reshaping import scaled, turned_up
from mocapstudio.rendering.framing import drawn_nodes
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.staging import stage
from mocapstudio.studio import edits
from tests.support.needs import READABLE, real_clip, share

WALK = mocapstudio.sample_path("walk")
SIZE = (960, 400)


def document_of(clip):
    return keyed(new_document(Capture(Path("clip.bvh"), "", Reading(), clip)), 10)


def sample(name):
    return mocapstudio.load(mocapstudio.sample_path(name))


def body_in_pane(document, cast, mode, frame):
    """The original's nodes, as shares of its pane's width and height."""
    shot = stage(document, cast, Camera(mode), frame, SIZE)
    pane = shot.panes[0]
    return (
        shot.view.project(pane.nodes[drawn_nodes(Body(cast.actors[0].motion))], pane.area)[:, :2]
        - pane.area[:2]
    ) / pane.area[2:]


def check_framing(clip):
    document = document_of(clip)
    cast = prepare(document).cast
    frames = np.unique(np.linspace(document.start, document.end, 25, dtype=int))
    whole, followed = (
        np.array([body_in_pane(document, cast, m, f) for f in frames]) for m in ("omniscient", "follow")
    )
    assert ((whole > 0) & (whole < 1)).all()
    assert np.ptp(whole, axis=(0, 1)).max() > 0.45
    assert ((followed > 0) & (followed < 1)).all(axis=2).mean() > 0.97
    assert np.ptp(followed, axis=1).max() > 0.4


@pytest.mark.parametrize("name", share(READABLE, 3, 2))
def test_both_cameras_frame_every_real_clip(name):
    check_framing(real_clip(name))


@pytest.mark.parametrize("name", ["walk", "spin", "cartwheel"])
def test_both_cameras_frame_the_samples(name):
    check_framing(sample(name))


def test_the_omniscient_camera_frames_a_loop():
    walk = sample("walk")
    rows, angle = walk.coordinates.copy(), np.linspace(0, 2 * np.pi, walk.frame_count)
    rows[:, 0], rows[:, 2] = 300 * np.cos(angle), 300 * np.sin(angle)
    check_framing(Clip.from_coordinates(walk.skeleton, walk.frame_time, rows))


def test_the_follow_camera_does_not_share_the_bounce_of_a_walk():
    walk = sample("walk")
    centres = prepare(document_of(walk)).cast.framing.centres[40:-40]
    shake = [np.abs(np.diff(path, 2, axis=0)).max() for path in (centres, walk.positions()[:, 0])]
    assert shake[0] < 0.15 * shake[1]


@pytest.mark.parametrize(
    "change",
    [
        *(partial(scaled, factor=factor) for factor in (1e-4, 1e5)),
        *(partial(turned_up, old="Y", new=up) for up in ("Z", "-Y", "-X")),
    ],
)
def test_the_picture_is_the_same_in_any_unit_and_with_any_axis_up(renderer, change):
    pictures = []
    for clip in (sample("walk"), change(sample("walk"))):
        document = document_of(clip).with_methods(["quat-slerp"])
        pictures.append(
            renderer.draw(stage(document, prepare(document).cast, Camera(), 95, SIZE)).astype(int)
        )
    assert pictures[0].std() > 10
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 12).mean() < 0.002


def test_bones_are_drawn_where_their_joints_project_and_heat_up_with_error(renderer):
    document = document_of(sample("spin")).with_methods(["euler-linear"])
    document = edits.set_display(document, colour_by_error=True, trail_frames=0)
    prepared = prepare(document)
    hand = document.clip.skeleton.index("LeftHand")
    seen = []
    for frame in (90, prepared.scores["euler-linear"].worst_frame):
        shot = stage(document, prepared.cast, Camera(), frame, SIZE)
        x, y, _ = shot.view.project(shot.panes[1].nodes[hand], shot.panes[1].area)
        seen.append(renderer.draw(shot)[int(y), int(x), :3].astype(int))
    assert seen[0][2] > seen[0][0] + 30  # blue on a key
    assert seen[1][0] > seen[1][2] + 30  # yellow at the worst


def test_thinning_a_curve_keeps_its_peaks():
    values = np.random.default_rng(0).random(100_003)
    values[[17, 60_001, 100_002]] = 5, 9, 7
    frames, kept = thinned(np.arange(len(values)), values, 400)
    assert len(frames) <= 400 and {17, 60_001, 100_002} <= set(frames.tolist())
    np.testing.assert_array_equal(kept, values[frames])


@pytest.mark.usefixtures("renderer")
class TestMovies:
    @pytest.mark.parametrize(("flags", "count"), [([], 30), (["--fps", 24], 24), (["--fps", 90], 90)])
    def test_an_mp4_lasts_as_long_as_its_range(self, cli, tmp_path, flags, count):
        out = tmp_path / "a movie %d.mp4"
        outcome = cli("render", WALK, "-o", out, "--start", 30, "--end", 89, "--size", "161x90", *flags)
        assert outcome.code == 0 and "162x90" in outcome.err
        frames = imageio_ffmpeg.read_frames(out)
        facts = next(frames)
        assert (facts["size"], sum(1 for _ in frames)) == ((162, 90), count)
        assert facts["duration"] == pytest.approx(1.0, abs=0.011)

    def test_a_gif_keeps_time_and_loops(self, cli, tmp_path):
        outcome = cli("render", WALK, "-o", tmp_path / "a.gif", "--end", 59, "--size", "160x90", "--fps", 30)
        assert "made at 25" in outcome.err
        with Image.open(tmp_path / "a.gif") as gif:
            assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (25, 40, 0)

    def test_a_folder_gets_a_picture_a_frame_and_loses_an_older_tail(self, cli, tmp_path):
        folder = tmp_path / "frames"
        cli("render", WALK, "-o", folder, "--end", 9, "--size", "64x48")
        (folder / "notes.txt").touch()
        assert cli("render", WALK, "-o", folder, "--start", 5, "--end", 7, "--size", "64x48").code == 0
        assert sorted(f.name for f in folder.iterdir()) == [
            *(f"frame_0000{n}.png" for n in range(3)),
            "notes.txt",
        ]

    def test_a_still_has_a_labelled_pane_for_each_method(self, cli, tmp_path):
        flags = ["--every", 8, "--methods", "quat-slerp", "--camera", "omniscient", "--start", 40]
        assert cli("render", WALK, "-o", tmp_path / "a.png", *flags).code == 0
        with Image.open(tmp_path / "a.png") as picture:
            pixels = np.asarray(picture)
        assert pixels.shape == (720, 1280, 3)
        label = pixels[365:400, :200]
        assert (label == (0x56, 0xB4, 0xE9)).all(axis=2).sum() > 50  # its colour chip
        assert (label.min(axis=2) > 200).sum() > 100  # its name

    @pytest.mark.parametrize("name", ["a.mp4", "a.gif", "frames"])
    def test_cancelling_leaves_an_earlier_movie_whole(self, tmp_path, name):
        def cancel(done):
            if done > 0.02:
                raise KeyboardInterrupt

        if name != "frames":
            (tmp_path / name).write_text("earlier")
        with pytest.raises(KeyboardInterrupt):
            mocapstudio.render(sample("walk"), tmp_path / name, size=(64, 48), progress=cancel)
        assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"] * (name != "frames")

    @pytest.mark.parametrize(
        ("flags", "cause"),
        [
            (["-o", "a.avi"], ".mp4, .gif"),
            (["-o", "a.mp4", "--size", "big"], "1280x720"),
            (["-o", "a.mp4", "--fps", 0], "rate"),
        ],
    )
    def test_wrong_usage(self, cli, flags, cause):
        outcome = cli("render", WALK, *flags)
        assert outcome.code == 2 and cause in outcome.err

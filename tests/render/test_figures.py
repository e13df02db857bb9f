"""What a still or a strobe shows: its frames, its layers and its layout."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mocapstudio
from mocapstudio import Clip, MocapError
from mocapstudio.document.capture import Capture, Reading
from mocapstudio.document.document import new_document
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.files.changes import keyed, read_second_clip
from mocapstudio.rendering.filming import Film, Look
from mocapstudio.rendering.lettering import width_of
from mocapstudio.rendering.moments import along_the_motion
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.shot import Text
from mocapstudio.rendering.strobe import points_of
from tests.support.clips import random_clip, reference_positions

WALK = mocapstudio.sample_path("walk")
SMALL = {"style": "paper", "size": "120x80"}


def sample(name):
    return mocapstudio.load(mocapstudio.sample_path(name))


def document_of(clip, every=20, methods=("quat-slerp",)):
    return keyed(new_document(Capture(Path("clip.bvh"), "", Reading(), clip)), every).with_methods(methods)


def strobe_shot(document, poses, **look):
    frames = along_the_motion(document, poses)
    return *Film(document, prepare(document).cast, Look(style="paper", **look)).still(frames), frames


def drawn(tmp_path, clip=WALK, **options):
    return mocapstudio.render(clip, tmp_path / "a.png", **SMALL | options).to_dict()


def test_a_still_lies_midway_between_keys_in_the_order_asked(tmp_path):
    mocapstudio.save(sample("walk"), tmp_path / "made.npz")
    order = ["quat-slerp", "ours", "hold", "euler-linear"]
    made = drawn(tmp_path, every=20, methods=",".join(order), predictions=f"ours={tmp_path / 'made.npz'}")
    assert made["frames"][0] % 20 == 10 and made["layers"] == ["original", *order]
    assert drawn(tmp_path, start=7)["frames"] == [7]


def test_the_worst_frame_is_where_a_joint_is_furthest_off(tmp_path):
    clip, methods = random_clip(3), ["quat-slerp", "euler-linear"]
    apart = [
        np.linalg.norm(
            mocapstudio.interpolate(clip, m, every=13).positions() - reference_positions(clip), axis=2
        )
        for m in methods
    ]
    worst = int(np.max(apart, axis=(0, 2)).argmax())
    assert drawn(tmp_path, clip, every=13, methods=methods, frame="worst")["frames"] == [worst]
    assert worst in drawn(tmp_path, clip, every=13, methods=methods, frame="worst", strobe=3)["frames"]


def test_a_short_prediction_is_shown_only_on_its_own_frames(tmp_path):
    clip = random_clip(1)
    rows = clip.coordinates.copy()
    rows[17, 0] += 9
    mocapstudio.convert(
        Clip.from_coordinates(clip.skeleton, clip.frame_time, rows), tmp_path / "p.npz", start=10, end=20
    )
    frames = drawn(tmp_path, clip, predictions={"ours": tmp_path / "p.npz"}, strobe=3, frame="worst")[
        "frames"
    ]
    assert 17 in frames and 10 <= min(frames) < max(frames) <= 20
    with pytest.warns(mocapstudio.MocapWarning, match="on 30 the original stands in"):
        drawn(tmp_path, clip, predictions={"ours": tmp_path / "p.npz"}, frame=30)


@pytest.mark.parametrize("seed", range(8))
def test_a_strobe_has_distinct_frames_in_order_and_none_on_a_key(seed):
    rng = np.random.default_rng(seed)
    document = document_of(random_clip(seed, frames=41), every=int(rng.choice([2, 5, 10, 40])))
    for poses in (2, 3, 5, 9, 20, 41):
        frames = along_the_motion(document, poses)
        assert len(frames) == poses and (np.diff(frames) > 0).all() and 0 <= frames[0] <= frames[-1] <= 40
        assert poses == 41 or not set(frames) & set(document.keys)


def test_a_strobe_spends_its_poses_on_the_movement_and_not_on_a_pause():
    wheel = sample("cartwheel")
    paused = wheel.at(np.r_[np.zeros(900, int), np.arange(wheel.frame_count)])
    assert sum(frame > 900 for frame in along_the_motion(document_of(paused), 8)) >= 6


@pytest.mark.parametrize("name", ["walk", "cartwheel", "spin"])
@pytest.mark.parametrize("size", [None, (1000, 700)])
def test_poses_run_left_to_right_apart_and_whole_in_a_row_each(name, size):
    shot, _, frames = strobe_shot(document_of(sample(name), methods=["quat-slerp", "hold"]), 5, size=size)
    assert [(pane.area.x, round(3 * pane.area.y / shot.size[1])) for pane in shot.panes] == [
        (0, 0),
        (0, 1),
        (0, 2),
    ]
    for pane in shot.panes:
        seen = shot.view.project(points_of(pane)[:, :3], pane.area)[:, :2]
        assert ((seen > pane.area[:2]) & (seen < np.add(pane.area[:2], pane.area[2:]))).all()
        assert (np.ptp(seen, axis=0) / pane.area[2:]).max() > 0.55
    poses = [shot.view.project(rows[:, :3], shot.panes[0].area) for rows in shot.panes[0].solids]
    height = max(np.ptp(pose[:, 1]) for pose in poses)
    assert (np.diff([np.median(pose[:, 0]) for pose in poses]) > 0.2 * height).all()
    texts = [item for item in shot.overlay if isinstance(item, Text)]
    assert [t.text for t in texts if t.align == "centre"] == [f"frame {frames[0]}", *map(str, frames[1:])]
    for text in texts:
        assert text.x + width_of(text.text, text.size) / (1 + (text.align == "centre")) <= shot.size[0]
        assert 0 <= text.y <= shot.size[1] - text.size


@pytest.mark.parametrize("way", [(1, 0), (-0.6, 0.8), (0, -1)])
def test_a_walk_is_seen_across_its_travel_where_it_happened(way):
    walk = sample("walk")
    rows = walk.coordinates.copy()
    rows[:, [0, 2]] = np.linspace(0, 500, len(rows))[:, None] * way
    clip = Clip.from_coordinates(walk.skeleton, walk.frame_time, rows)
    shot, is_spread, frames = strobe_shot(document_of(clip), 5)
    assert not is_spread and shot.view.axes[0, ::2] @ way > 0.99
    for pose, hips in zip(shot.panes[0].solids, reference_positions(clip)[frames, 0], strict=True):
        assert np.linalg.norm(pose[:, :3] - hips, axis=1).min() < 1e-6


def test_an_overlay_puts_the_original_behind_as_a_ghost():
    document = document_of(sample("spin"), methods=["quat-slerp", "hold"])
    plain, is_spread, _ = strobe_shot(document, 3)
    rows, single = (strobe_shot(document, poses, overlay=True)[0] for poses in (3, 1))
    assert is_spread and [(len(p.solids), len(p.ghosts)) for p in (*rows.panes, *single.panes)] == [
        (3, 3),
        (3, 3),
        (2, 1),
    ]
    for ghost, original in zip(rows.panes[1].ghosts, plain.panes[0].solids, strict=True):
        assert (
            np.ptp(ghost[:, :3] - original[:, :3], axis=0).max() < 1e-9
        )  # the same pose, wherever it stands
    assert strobe_shot(document, 3, is_labelled=False)[0].overlay == []


def test_a_second_clip_has_a_row_of_its_own_inside_the_picture():
    document = document_of(sample("walk"))
    other = read_second_clip(document, Path(mocapstudio.sample_path("cartwheel")), Reading())
    shot, _, _ = strobe_shot(document.with_sources(SecondClip, [other]), 4)
    seen, area = shot.view.project(points_of(shot.panes[2])[:, :3], shot.panes[2].area), shot.panes[2].area
    assert all(area.contains(x, y) for x, y, _ in seen) and np.ptp(seen[:, 0]) > 0.6 * area.width


def test_a_folder_can_keep_the_clips_numbers(cli, tmp_path):
    flags = "--style", "paper", "--size", "48x48", "-o", tmp_path / "shots"
    done = cli("render", WALK, *flags, "--start", 55, "--end", 57, "--keep-numbers", "--json")
    assert json.loads(done.out)["frames"] == [55, 56, 57]
    cli("render", WALK, *flags, "--start", 55, "--end", 56)
    kept, counted = (np.asarray(Image.open(tmp_path / f"shots/frame_{n:05}.png")) for n in (56, 1))
    assert (kept == counted).all() and len(list((tmp_path / "shots").iterdir())) == 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o a.mp4 --strobe 4", "a strobe is one picture"),
        ("-o shots --frame worst", "the worst frame is one picture"),
        ("-o a.pdf --style studio", "drawn in the paper style"),
        ("-o a.pdf --strobe 0", "from 1 to 100"),
        ("-o a.pdf --strobe 9 --end 5", "only 6 frames"),
        ("-o a.pdf --strobe 4 --camera follow", "leave out --camera"),
        ("-o a.pdf --frame best", "a whole number or 'worst'"),
        ("-o a.pdf --frame 9999", "9999"),
        ("-o a.pdf --frame worst", "nothing is compared"),
        ("-o a.pdf --overlay", "nothing to overlay"),
        ("-o a.pdf --label net=Ours", "'net'"),
        ("-o a.pdf --label original=Truth --no-labels", "not both"),
        ("-o a.png --keep-numbers", "folder"),
        ("-o shots --keep-numbers --fps 10", "one picture of each frame"),
        ("-o a.mp4 --file-fps 0.0083333", "hours, and the limit is one (if that is the time of a frame"),
        ("-o shots --file-fps 1 --fps 1000", "the limit is 200,000"),
    ],
)
def test_what_cannot_be_drawn_is_refused(cli, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    done = cli("render", WALK, *flags.split())
    assert (done.code, list(tmp_path.iterdir())) == (2, []) and cause in done.err, done.err


class TestAnswers:
    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, tmp_path_factory):
        """Two clips of one name, and one whose name an export changes, answered with slerp."""
        folder = tmp_path_factory.mktemp("answered")
        for seed, name in enumerate(["a/take.bvh", "b/take.bvh", "b/.odd.bvh"]):
            (file := folder / "clips" / name).parent.mkdir(parents=True, exist_ok=True)
            mocapstudio.save(random_clip(seed), file)
        clips = [folder / "clips", folder / "clips/b/.odd.bvh"]
        mocapstudio.evaluate(clips, every=[8, 12], export_tasks=folder / "tasks", jobs=1)
        model = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "slerp_model.py"))
        model["main"](folder / "tasks", folder / "answers")
        return folder

    @pytest.mark.parametrize("name", ["a/take.bvh", "b/take.bvh", "b/.odd.bvh"])
    @pytest.mark.parametrize("part", [{}, {"start": 3, "end": 30}])
    def test_a_clip_takes_its_own_answer_and_that_answers_keys(self, folder, tmp_path, name, part):
        given = {"every": 12, "methods": "quat-slerp", "predictions": {"ours": folder / "answers"}, **part}
        result = mocapstudio.compare(folder / "clips" / name, **given)
        ours, slerp = (result.methods[label] for label in ("ours", "quat-slerp"))
        assert result.keys == (0, 12, 24, 36, 39) and ours.position_mean == pytest.approx(slerp.position_mean)
        made = drawn(tmp_path, folder / "clips" / name, frame="worst", **given)
        assert (made["frames"], made["layers"][-1]) == ([ours.worst_frame], "ours")

    def test_one_answer_may_be_named_and_is_never_replaced(self, folder, tmp_path):
        file = Path(shutil.copy(folder / "answers/every-8/a/take.npz", tmp_path))
        given = {"clip": folder / "clips/a/take.bvh", "every": 8, "predictions": {"ours": file}}
        assert "ours" in drawn(tmp_path, **given)["layers"]
        (tmp_path / "a.png").unlink()
        (tmp_path / "a.png").hardlink_to(file)
        with pytest.raises(MocapError, match="its own input"):
            drawn(tmp_path, **given)

    @pytest.mark.parametrize(
        ("answers", "flags", "cause"),
        [
            ("answers", ["--every", 10], "only for --every 12 and --every 8"),
            ("answers", [], "need the keys of their task"),
            ("answers/every-8", ["--every", 12], "it answers another task"),
            ("tasks", ["--every", 8], "this is the task itself"),
        ],
    )
    def test_a_missing_or_wrong_answer_is_named(self, cli, folder, tmp_path, answers, flags, cause):
        given = "--prediction", f"ours={folder / answers}", *flags
        done = cli("render", folder / "clips/a/take.bvh", "-o", tmp_path / "a.svg", *given)
        assert done.code and cause in done.err, done.err


@pytest.mark.usefixtures("renderer")
def test_a_strobe_in_the_studio_style_shows_each_pose_in_each_row(tmp_path):
    options = {"every": 20, "methods": "euler-linear,quat-slerp", "overlay": True, "no_labels": True}
    drawn(tmp_path, sample("spin"), style="studio", size="480x240", strobe=3, **options)
    with Image.open(tmp_path / "a.png") as picture:
        red, _, blue = np.asarray(picture).astype(int).transpose(2, 0, 1)
    orange, sky = red - blue > 50, blue - red > 50
    for own, other in (orange[:120], sky[:120]), (sky[120:], orange[120:]):
        assert np.diff(own.any(axis=0).astype(int)).clip(0).sum() == 3 and not other.any()

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import bootstrap

import mocapstudio
from mocapstudio import Clip, Skeleton
from mocapstudio.comparison import protocols
from mocapstudio.comparison.compare import compare_keyed
from mocapstudio.comparison.options import ScoreOptions, find_body
from mocapstudio.comparison.ranking import RESAMPLES, rank
from mocapstudio.interpolation.choices import choose_all
from mocapstudio.interpolation.keying import choose_keys
from mocapstudio.interpolation.methods import BUILT_IN
from mocapstudio.model.channels import POSITIONS, rotation_channels
from mocapstudio.model.skeleton import Joint
from tests.support import direct_metrics as direct
from tests.support.clips import random_clip
from tests.support.needs import real_clip


def compared(clip, method, keys, **scoring):
    return compare_keyed(
        clip, choose_keys(clip, keys=keys, start=0), choose_all(method), ScoreOptions(**scoring)
    )


@pytest.mark.parametrize("method", ["hold", "quat-slerp"])
@pytest.mark.parametrize("names", [None, ("joint2", "joint4", "joint5_End")])
@pytest.mark.parametrize("poses_at_once", [100, 20_000])
def test_every_metric_between_keys_equals_its_definition(method, names, poses_at_once, monkeypatch):
    monkeypatch.setattr(protocols, "_POSES_AT_ONCE", poses_at_once)
    clip, keys = random_clip(3, frames=400, degrees=150), [2, 9, 16, 17, 30, 37, 39, 200, 207, 390, 391]
    skeleton, (quaternions, translations) = clip.skeleton, direct.local_arrays(clip)
    nodes = [skeleton.index(name) for name in names] if names else list(range(len(skeleton)))
    spans = [(quaternions[a : b + 1], translations[a : b + 1]) for a, b in pairwise(keys)]
    true = direct.world(skeleton, quaternions, translations)[1][keys[0] : keys[-1] + 1]
    pieces = [direct.world(skeleton, *direct.filled(method, *span))[1][1:] for span in spans]
    made, between = np.concatenate([true[:1], *pieces]), ~np.isin(range(keys[0], keys[-1] + 1), keys)
    apart, feet = made - true, [3, 5]
    floor = float(np.median(true[:, feet, 1]))
    by_joint = {
        "position_mean": np.linalg.norm(apart[between], axis=-1).mean(axis=0),
        "root_relative_mean": np.linalg.norm((apart - apart[:, :1])[between], axis=-1).mean(axis=0),
        "velocity_mean": 30 * np.linalg.norm(np.diff(apart, axis=0), axis=-1).mean(axis=0),
        "jerk": direct.jerk(made, 30).mean(axis=0),
    }
    gaps = [direct.normalised(*span, 0, forward=0) for span in spans if len(span[0]) > 2]
    joints = [node for node in nodes if not skeleton.joints[node].is_end_site]
    expected = {name: 2.54 * values[nodes].mean() for name, values in by_joint.items()}
    expected |= direct.benchmark_metrics(skeleton, gaps, method, direct.deviations([clip], 0), joints)
    expected["foot_skate"] = 2.54 * direct.skate(made[:, feet], floor, 2.5 / 2.54)

    feet_names = tuple(skeleton.names[node] for node in feet)
    result = compared(clip, method, keys, unit="in", joints=names, feet=feet_names, floor=floor, forward="X")
    score = result.methods[method]
    assert {name: getattr(score, name) for name in expected} == pytest.approx(expected, rel=1e-9)
    assert list(score.joints) == [skeleton.names[node] for node in nodes]
    for name, values in by_joint.items():
        assert [row[name] for row in score.joints.values()] == pytest.approx(2.54 * values[nodes])
    assert result.original == pytest.approx(
        {
            "jerk": 2.54 * direct.jerk(true, 30)[:, nodes].mean(),
            "foot_skate": 2.54 * direct.skate(true[:, feet], floor, 2.5 / 2.54),
        }
    )


def test_a_cubic_path_has_its_closed_form_jerk_and_planar_motion_gives_no_nan():
    skeleton = Skeleton((Joint(0, "a", -1, channels=POSITIONS + rotation_channels("YXZ")),))
    seconds = np.arange(90)[:, None] / 30
    clip = Clip.from_coordinates(skeleton, 1 / 30, seconds**3 * [2, 0, 0, 9, 0, 0])
    result = mocapstudio.compare(clip, "hold", every=10)
    score = result.methods["hold"]
    assert result.original == {"jerk": pytest.approx(12), "foot_skate": None}
    assert 0 < score.npss < 9 and 0 < score.l2p < 9


def test_the_original_scores_zero_whatever_its_quaternions_signs():
    clip = random_clip(5, frames=120, degrees=400)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (*clip.rotations.shape[:2], 1))
    twin = Clip(clip.skeleton, clip.frame_time, clip.rotations * signs, clip.translations)
    with pytest.warns(mocapstudio.MocapWarning, match="seen the hidden frames"):
        score = mocapstudio.compare(clip, "hold", predictions={"twin": twin}).methods["twin"]
    assert max(score.position_max, score.rotation_max, score.l2q, score.l2p, score.npss) < 1e-9


def test_methods_scored_a_few_at_a_time_score_the_same(monkeypatch):
    clip = random_clip(6)
    together = mocapstudio.compare(clip, BUILT_IN)
    monkeypatch.setattr(protocols, "_MOST_POSES_KEPT", 100)
    assert mocapstudio.compare(clip, BUILT_IN) == together


@pytest.mark.parametrize(
    ("name", "root", "feet", "forward"),
    [
        ("cmu/02_02.bvh", "Hips", ["LeftToeBase", "RightToeBase"], "Z"),
        (
            "wild/mixamo_colon_names.bvh",
            "mixamorig:Hips",
            ["mixamorig:LeftToeBase", "mixamorig:RightToeBase"],
            "Z",
        ),
    ],
)
def test_real_figures_have_their_toes_and_facing_found(name, root, feet, forward):
    clip = real_clip(name)
    body = find_body(clip, 1, clip.frame_count - 1, ScoreOptions()).described()
    assert (body["root"], sorted(body["feet"]), body["forward"]) == (root, feet, forward)


def test_six_cmu_clips_give_the_known_errors():
    clips = [real_clip(f"cmu/{n}.bvh") for n in ("02_02", "124_01", "02_09", "05_20", "90_02", "01_01")]
    known = {"quat-nlerp": [0.267, 0.768, 2.37], "quat-cubic": [0.163, 0.405, 1.61]}
    for method, expected in known.items():
        means = [
            np.mean(
                [
                    mocapstudio.compare(c, method, every=n, unit="cmu").methods[method].position_mean
                    for c in clips
                ]
            )
            for n in (8, 16, 32)
        ]
        assert means == pytest.approx(expected, rel=4e-3)


def test_intervals_equal_scipys_paired_bootstrap_and_follow_the_seed():
    rng = np.random.default_rng(1)
    hardness, weights = rng.uniform(1, 9, 40), rng.integers(1, 30, 40).astype(float)
    values = hardness[:, None] + [0.1, 0, 0.1] + rng.normal(0, 0.05, (40, 3))

    def ranked(seed):
        return rank("abc", values[:, None], weights[:, None], seed)[-1]

    def scipys(numbers):
        def mean(x, w, axis):
            return (x * w).sum(axis) / w.sum(axis)

        draws = {"n_resamples": RESAMPLES, "random_state": np.random.default_rng(0)}
        found = bootstrap((numbers, weights), mean, paired=True, method="percentile", **draws)
        return tuple(found.confidence_interval)

    best, second, third = ranked(0)
    behind = values[:, "abc".index(second.method)] - values[:, 1]
    assert (best.method, best.mean) == ("b", pytest.approx(np.average(values[:, 1], weights=weights)))
    assert best.interval == pytest.approx(scipys(values[:, 1]), rel=1e-9)
    assert second.behind_interval == pytest.approx(scipys(behind), rel=1e-9)
    # Only pairing shows the lead: the two methods' own intervals overlap.
    assert second.is_behind and second.interval[0] < best.interval[1]
    step = values[:, "abc".index(third.method)] - values[:, "abc".index(second.method)]
    assert third.step_interval == pytest.approx(scipys(step), rel=1e-9)
    assert ranked(0) == ranked(0) != ranked(1)


def test_methods_that_differ_by_rounding_error_are_level():
    values = np.arange(1.0, 13)[:, None, None] * [1 + 1e-15, 1]
    first, second = rank("ab", values, np.ones((12, 1)), 0)[-1]
    assert (first.method, second.is_behind, first.wins, second.wins) == ("a", False, 12, 12)

"""Differences from a baseline, against SciPy, closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from mocapstudio.comparison import ranking
from mocapstudio.comparison.ranking import rank
from mocapstudio.comparison.significance import holm, lowest_p_value, sign_flip_p_values


def overall(values, weights=None, groups=None, seed=0):
    """By method, for `(clips, spacings, methods)`. The first is the baseline."""
    weights = np.ones(values.shape[:2]) if weights is None else weights
    return {s.method: s for s in rank("abcd"[: values.shape[2]], values, weights, seed, "a", groups)[-1]}


def scipy_p(ours, theirs, resamples=np.inf):
    def difference(x, y, axis):
        return np.mean(x - y, axis=axis)

    options = {"permutation_type": "samples", "n_resamples": resamples, "random_state": 1}
    return stats.permutation_test((ours, theirs), difference, **options).pvalue


def errors(clips, spacings=2, methods=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.lognormal(size=(clips, 1, 1)) * rng.uniform(0.8, 1.2, (clips, spacings, methods))


@pytest.mark.parametrize("clips", [2, 3, 8, 11])
@pytest.mark.parametrize("has_ties", [False, True])
def test_p_values_are_scipys_exact_ones(clips, has_ties):
    values = errors(clips) * [1, 1.08, 0.97]
    values = np.round(values * 4 + 1) if has_ties else values
    found, means = overall(values), values.mean(axis=1)
    for column, name in ((1, "b"), (2, "c")):
        assert found[name].difference == pytest.approx((means[:, column] - means[:, 0]).mean())
        assert found[name].p_value == pytest.approx(scipy_p(means[:, column], means[:, 0]), abs=1e-12)
    assert found["a"][-4:] == (None,) * 4


def test_on_signed_ranks_the_test_is_wilcoxons_and_on_signs_the_binomial():
    steps = np.random.default_rng(2).normal(0.3, 1, 30)
    signs = np.sign(steps)
    found = sign_flip_p_values(np.stack([signs * stats.rankdata(np.abs(steps)), signs], axis=1), 0)
    assert found[0] == pytest.approx(stats.wilcoxon(steps, method="exact").pvalue, rel=1e-9)
    assert found[1] == pytest.approx(stats.binomtest(int((signs > 0).sum()), 30).pvalue, rel=1e-9)


def test_many_clips_are_tested_by_random_draws():
    values = errors(60, 1) * [1, 1.04, 2]
    found = overall(values)
    assert 0.02 < found["b"].p_value < 0.9
    assert found["b"].p_value == pytest.approx(scipy_p(values[:, 0, 1], values[:, 0, 0], 20_000), abs=0.025)
    assert found["c"].p_value == 1 / 10_001 and found["c"].p_holm == pytest.approx(lowest_p_value(60, 2))


def test_holms_correction_is_the_closed_bonferroni_test():
    p_values = np.array([0.04, 0.01, 0.03, 0.005, 0.03, 0.6])
    subsets = [[i for i in range(6) if mask >> i & 1] for mask in range(1, 64)]
    closed = [max(min(len(s) * p_values[s].min(), 1) for s in subsets if i in s) for i in range(6)]
    np.testing.assert_allclose(holm(p_values), closed)
    found = overall(errors(9, methods=4) * [1, 1.3, 1.1, 1])
    np.testing.assert_allclose(
        [found[m].p_holm for m in "bcd"], holm(np.array([found[m].p_value for m in "bcd"]))
    )


@pytest.mark.parametrize("clips", [5, 40])
def test_methods_that_differ_by_rounding_are_level(clips):
    found = overall(errors(clips, methods=1) * [1, 1, 1 + 1e-13])
    assert found["b"][-4:] == found["c"][-4:] == (0.0, (0.0, 0.0), 1.0, 1.0)


@pytest.mark.parametrize(("clips", "groups"), [(1, None), (4, ["one"] * 4)])
def test_one_unit_has_a_difference_and_nothing_more(clips, groups):
    found = overall(np.tile([2.0, 1.5], (clips, 1, 1)), groups=groups)["b"]
    assert found[-4:] == (-0.5, None, None, None) and found.interval is None


@pytest.mark.parametrize("by_groups", [False, True])
def test_intervals_and_tests_over_weighted_units_are_scipys(by_groups):
    clips, rng = 36 if by_groups else 12, np.random.default_rng(4)
    values, weights = errors(clips, methods=2) * [1, 1.03], rng.integers(1, 9, (clips, 2)).astype(float)
    units = rng.permutation(np.arange(clips) ** 2 % 23 if by_groups else clips)
    member = (units == np.unique(units)[:, None]).astype(float)
    steps = values[..., 1] - values[..., 0]
    sums, totals = member @ (steps * weights), member @ weights

    def difference(drawn, axis):
        return (sums[drawn.astype(int)].sum(axis=-2) / totals[drawn.astype(int)].sum(axis=-2)).mean(axis=-1)

    found = overall(values, weights, list(map(str, units)) if by_groups else None)["b"]
    expected = stats.bootstrap([np.arange(len(sums))], difference, method="percentile", random_state=0)
    assert found.difference == pytest.approx(np.average(steps, axis=0, weights=weights).mean())
    np.testing.assert_allclose(
        found.difference_interval, expected.confidence_interval, atol=0.12 * expected.standard_error
    )
    shares = (sums / totals.sum(axis=0)).mean(axis=1)
    assert found.p_value == pytest.approx(scipy_p(shares, 0 * shares))


def test_only_groups_give_honest_intervals_and_tests_for_takes_that_are_alike(monkeypatch):
    """Each of 20 performers favours one method in all 5 takes, and over performers neither is better."""
    monkeypatch.setattr(ranking, "RESAMPLES", 400)
    monkeypatch.setattr("mocapstudio.comparison.significance.RESAMPLES", 400)
    rng, groups, outcomes = np.random.default_rng(0), np.repeat(np.arange(20), 5), []
    for seed in range(200):
        steps = rng.normal(size=20)[groups] + 0.3 * rng.normal(size=100)
        values = 10 + np.stack([0 * steps, steps], axis=1)[:, None]
        found = [overall(values, groups=units, seed=seed)["b"] for units in (groups, None)]
        outcomes.append(
            [(s.difference_interval[0] < 0 < s.difference_interval[1], s.p_holm <= 0.05) for s in found]
        )
    (covered, false_findings), (covered_by_clips, false_by_clips) = np.mean(outcomes, axis=0)
    assert 0.88 < covered < 0.98 and 0.01 < false_findings < 0.09
    assert covered_by_clips < 0.75 and false_by_clips > 0.25

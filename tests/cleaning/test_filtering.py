import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from mocapstudio.maths.filtering import choose_cutoff, low_pass, parse_cutoff
from mocapstudio.problems import UsageError


def by_scipy(values, cutoff, rate):
    return sosfiltfilt(butter(2, cutoff, fs=rate, output="sos"), values, axis=0)


def test_each_run_between_gaps_is_filtered_as_scipy_would():
    values = np.random.default_rng(0).normal(size=(200, 4, 3))
    assert np.array_equal(low_pass(values, 6, 120), by_scipy(values, 6, 120))
    values[80:90, 1] = np.nan
    got = low_pass(values, 6, 120)
    assert np.array_equal(np.isnan(got), np.isnan(values))
    for run, marker in ((slice(0, 80), 1), (slice(90, 200), 1), (slice(0, 200), 2)):
        assert np.array_equal(got[run, marker], by_scipy(values[run, marker], 6, 120))


@pytest.mark.parametrize("count", range(10))
def test_a_short_line_stays_a_line(count):
    line = 3.0 * np.arange(count)[:, None] + [1, 2]
    np.testing.assert_allclose(low_pass(line, 6, 120), line, atol=1e-9)
    assert 0 < choose_cutoff(line, 120) < 60


@pytest.mark.parametrize("cutoff", [60, 61, 1000])
def test_a_cutoff_must_be_below_half_the_rate(cutoff):
    with pytest.raises(UsageError, match="below half that rate, 60 Hz"):
        low_pass(np.zeros(50), cutoff, 1 / (1 / 120))


def test_cutoffs_as_typed():
    assert [parse_cutoff(it) for it in (6, "6", "6Hz", " 6.5 hz", "AUTO")] == [6, 6, 6, 6.5, "auto"]
    for wrong in ("six", "0", -1, "nan", "inf", True, ""):
        with pytest.raises(UsageError, match="cutoff above zero"):
            parse_cutoff(wrong)


@pytest.mark.parametrize(("hertz", "noise"), [(1, 0.01), (1, 0.1), (4, 0.01), (4, 0.1)])
def test_the_chosen_cutoff_is_nearly_the_best(hertz, noise):
    truth = np.sin(2 * np.pi * hertz * np.arange(1200)[:, None] / 120 + np.arange(6))
    noisy = truth + np.random.default_rng(1).normal(0, noise, truth.shape)

    def error(cutoff):
        return np.sqrt(np.mean((by_scipy(noisy, cutoff, 120) - truth)[30:-30] ** 2))

    assert error(choose_cutoff(noisy, 120)) < 1.6 * min(map(error, range(1, 60)))

"""Numbers to text and back, against Python's own `float` and `format`."""

import numpy as np
import pytest

from mocapstudio.formats.bvh import scanner
from mocapstudio.formats.number_rows import exact_rows, fixed_rows
from mocapstudio.maths import threads


def plain_words(rng, count):
    """Up to nine digits on either side of the point, which is past what the quick path takes."""

    def digits():
        return "".join(map(str, rng.integers(10, size=rng.integers(10))))

    words = (
        rng.choice(["", "-", "+"]) + digits() + rng.choice([".", ".", ""]) + digits() for _ in range(count)
    )
    return [word for word in words if word.strip("+-.")]


@pytest.mark.parametrize("gap", [" ", "\t", "  ", "\r\n"])
def test_plain_numbers_of_every_length_are_read_to_the_bit(gap):
    words = [*plain_words(np.random.default_rng(0), 3000), "-0.0000", "0", "9999999.9999999"] * 2
    found = scanner.scan(gap.join(words).encode(), 0)
    assert found.values.tobytes() == np.array([float(word) for word in words]).tobytes()
    assert (found.stop, found.points) == (None, sum("." in word for word in words))


@pytest.mark.parametrize("word", ["1.2.3", "1-2", "--1", "-", "12x", "1.5;", "1\xff", "1/2", "1:2", "\x001"])
@pytest.mark.parametrize("count", [9, 16, 31])
def test_a_bad_word_among_plain_numbers_stops_the_scan_there(word, count):
    before = b"1.5 " * count
    found = scanner.scan(before + word.encode("latin-1") + b" 2.5" * 99, 0)
    assert (found.stop, found.values.tolist(), found.stopped_in_row) == (len(before), [1.5] * count, True)


@pytest.mark.parametrize("seed", range(30))
def test_threads_find_what_one_scan_finds(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    odd = ["\n", "\n", "\r\n", "\r", "# a b c\n", "nan", "1,5", "1e-30", "\xa0", *["oops"] * (seed % 2)]
    words = [rng.choice(odd) if rng.random() < 0.2 else word for word in plain_words(rng, 120)]
    content = ("head " + " ".join(words).replace("\n ", "\n")).encode()
    whole = scanner.scan(content, 4)
    monkeypatch.setattr(scanner, "_BYTES_A_THREAD", 10)
    monkeypatch.setattr(threads, "_cores", lambda: 7)
    np.testing.assert_equal(tuple(scanner.scan(content, 4)), tuple(whole))


def awkward_values():
    rng = np.random.default_rng(1)
    sizes = rng.normal(size=2000) * 10.0 ** rng.integers(-10, 10, size=2000)
    near_ties = [(rng.integers(10**7, size=200) + 0.5) / 10**places for places in range(10)]
    edges = [0, -0.0, 0.5, 1.5, 2.5, 0.125, 0.9999999999, 9999999.999999999, 1e7, 99999999.5, -4e-9, 1e300]
    return np.concatenate([sizes, *(np.round(sizes, places) for places in (0, 4, 8, 9)), *near_ties, edges])


@pytest.mark.parametrize("places", [*range(11), 15, 22])
def test_fixed_places_are_rounded_as_python_rounds_them(places):
    values = awkward_values()
    lines = fixed_rows(values[:, None], [places]).decode().splitlines()
    assert lines == [f"{value:z.{places}f}" for value in values.tolist()]


def test_a_wide_row_is_written_as_its_cells_would_be_alone():
    """Several cells of a row are worked on at once."""
    rng = np.random.default_rng(2)
    values = rng.choice(awkward_values(), size=(300, 19))
    places = rng.integers(11, size=19).tolist()
    lines = fixed_rows(values, places).decode().splitlines()
    assert lines == [",".join(map("{:z.{}f}".format, row, places)) for row in values.tolist()]
    values = np.round(values.clip(-1e8, 1e8), 5)
    assert exact_rows(values).split() == exact_rows(values.reshape(-1, 1)).split()


def test_exact_text_reads_back_and_has_no_idle_zeros():
    values = awkward_values()
    words = exact_rows(values[:, None]).decode().split()
    assert [float(word) for word in words] == values.tolist()
    assert exact_rows(np.array([[10, -0.25, 1200.00000001, 1e-9]])) == b"10 -0.25 1200.00000001 0.000000001\n"

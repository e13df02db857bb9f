"""Every public function × every argument × wrong values of every kind: a result, or a clear error."""

import inspect
import itertools
import math
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest

import mocapstudio
from mocapstudio import Figure, MocapError, Performance

FUNCTIONS = [name for name in mocapstudio.__all__ if inspect.isfunction(getattr(mocapstudio, name))]
METHODS = [
    f"{owner.__name__}.{name}"
    for owner in (Figure, Performance)
    for name in vars(owner)
    if name[0] != "_" and inspect.isroutine(getattr(owner(), name, None))
]
NOTHING_FITS = [object(), [object()], {"a": object()}, 2j, 10**400]
ODD = [*NOTHING_FITS, None, True, -1, 2.5, math.nan, math.inf, 10**18, "", "x", "\0", b"x", Path("x"), []]
ODD += [[[1, 2]], [2.5], ["x"], (1, 2), np.zeros((2, 2)), len]


@pytest.fixture(scope="module")
def clip():
    return mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(6))


@pytest.fixture(scope="module")
def arm():
    figure = Figure().add_chain([(0, 0, 0), (0, 3, 0), (0, 5, 1)], names=["Upper", "Fore"])
    return figure.add_chain([(1, 0, 0), (2, 3, 0)], names=["Tail"]).set_root((0, -1, 0), (0, 0, 0))


@pytest.fixture
def call(clip, arm, tmp_path, monkeypatch):
    """A function by its name, and arguments with which it works, or soon stops for another reason."""
    monkeypatch.chdir(tmp_path)
    mocapstudio.save(clip, "in.bvh")
    mocapstudio.save_figure(arm, "in.figure.json")
    place = (1.0, 2.0, 0.5)
    usual = {
        **{"clip": clip, "clips": [clip], "animation": mocapstudio.key(clip), "figure": arm, "named": "x"},
        **{"link": "Fore", "chain": "Tail", "to": "Upper", "kind": "ball", "name": "Arm", "length": 2},
        **dict.fromkeys(("start", "position", "target", "shift", "values"), place),
        **dict.fromkeys(("orientation", "rotation"), (0, 0, 0.6, 0.8)),
        **{"end": (0, 0, 0), "points": [(0, 0, 0), place], "frame": 0, "frame_count": 9, "fps": 30},
        "method": "hold",
    }
    special = {
        "compare": {"methods": "hold"},
        "convert": {"output": "out.npz"},
        "download": {"database": "none", "takes": "1_1", "output": "out"},  # which asks no server
        "evaluate": {"clips": "none.bvh", "output": "in.bvh", "methods": "hold", "jobs": 1},
        "from_arrays": {"values": clip.rotations, "skeleton": clip, "layout": "xyzw"},
        "load": {"path": "in.bvh"},
        "load_figure": {"path": "in.figure.json"},
        "reduce": {"tolerance": 9, "mode": "poses"},
        "render": {"output": "none/out.png"},
        "save": {"path": "out.npz"},
        "save_figure": {"path": "out.json"},
        "train": {"clips": "none.bvh", "output": "none/out.npz"},
        "Performance.move_key": {"to": 2},
    }

    def found(name):
        owners = {"": mocapstudio, "Figure": arm, "Performance": Performance(9).record(arm, 0)}
        function = getattr(owners[name.rpartition(".")[0]], name.rpartition(".")[2])
        parameters = inspect.signature(function).parameters
        needed = {n: usual.get(n) for n, p in parameters.items() if p.default is p.empty}
        return function, parameters, needed | special.get(name, {})

    return found


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])
def test_no_wrong_value_raises_a_raw_error(name, call, clip, arm):
    function, parameters, usual = call(name)
    faults = []
    for argument, value in itertools.product(parameters, [*ODD, clip, arm]):
        given = usual | {argument: value}
        if name == "method" and value is len:  # that would register it
            continue
        if argument in ("scheduler", "mirror") and isinstance(value, str | Path):  # that would be an address
            continue
        try:
            with warnings.catch_warnings(action="ignore", category=mocapstudio.MocapWarning):
                function(value) if name == "method" else function(**given)
            if value is NOTHING_FITS[0]:
                faults.append(f"{argument}={value!r:.20} is taken")
        except MocapError:
            pass
        except Exception as error:
            if not (value is len and isinstance(error, TypeError) and "len()" in str(error)):  # its own error
                faults.append(f"{argument}={value!r:.20}: {error!r:.90}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"method"}))
def test_the_argument_is_named(name, call):
    function, parameters, usual = call(name)
    for argument in parameters:
        with pytest.raises(MocapError, match=argument.replace("values", "rotations")):
            function(**usual | {argument: object()})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 2.5}, "every must be a whole number, not 2.5"),
        ({"keys": 5}, "keys must be a list of whole numbers, not 5"),
        ({"keys": [1, None]}, "keys must be a list of whole numbers, not a list with None in it"),
        ({"keys": itertools.count()}, "keys has more than the limit of 1,000,000 items"),
        ({"evry": 2}, "key(): there is no argument 'evry' (did you mean 'every'?)"),
    ],
)
def test_the_words(clip, options, message):
    with pytest.raises(MocapError) as raised:
        mocapstudio.key(clip, **options)
    assert str(raised.value) == message


def test_what_has_one_meaning_is_taken(clip, arm, tmp_path):
    mocapstudio.save(clip, file := tmp_path / "a.npz")
    expected = mocapstudio.interpolate(clip, keys=[0, 3, 5]).positions()
    for given, options in [
        (file, {"keys": "0,3,5"}),
        (bytes(file).decode(), {"keys": np.array([0.0, 3.0, 5.0])}),
        (mocapstudio.clean(clip), {"every": np.float32(3), "method": None}),
        (mocapstudio.key(clip, every=1), {"every": "3"}),
    ]:
        assert mocapstudio.interpolate(given, **options).positions() == pytest.approx(expected)

    reduction = mocapstudio.reduce(clip, 9, mode="poses")
    assert (
        mocapstudio.sample(reduction).rotations == mocapstudio.sample(reduction.animation).rotations
    ).all()
    halfway = mocapstudio.sample(clip, 1.5).translations[0]
    assert halfway == pytest.approx(clip.translations[1:3].mean(axis=0))

    posed = arm.reach("Fore", (2, 3, 1))
    mocapstudio.save(posed, tmp_path / "pose.bvh")
    tips = mocapstudio.load(tmp_path / "pose.bvh").positions()[0]
    assert np.linalg.norm(tips - (2, 3, 1), axis=1).min() < 1e-3
    mocapstudio.save(posed, tmp_path / "arm.figure.json")
    assert mocapstudio.load_figure(tmp_path / "arm.figure.json").position("Fore") == pytest.approx((2, 3, 1))


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(mocapstudio.compare)) is mocapstudio.compare

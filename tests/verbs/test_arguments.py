"""Arguments as people give them in Python."""

import json

import numpy as np
import pytest

import mocapstudio


@pytest.fixture(scope="module")
def clip():
    return mocapstudio.load(mocapstudio.sample_path("walk")).at(slice(40))


def mean_of(clips, **options):
    found = mocapstudio.evaluate(clips, methods="quat-slerp", every=8, jobs=1, **options).to_dict()
    return found["methods"]["quat-slerp"]["mean"], found["unit"], found["clips"]


@pytest.mark.usefixtures("no_plots")
def test_evaluate_takes_each_files_own_unit_as_compare_does(clip, tmp_path):
    files = [tmp_path / "cm.npz", tmp_path / "m.npz"]
    for file in files:
        mocapstudio.convert(clip, file, unit="cm", to_unit=file.stem)
    expected = mocapstudio.compare(clip, "quat-slerp", every=8, unit="cm").methods["quat-slerp"].position_mean
    assert mean_of(files) == (pytest.approx(expected), "cm", 2)
    assert mean_of(mocapstudio.load(files[1])) == (pytest.approx(expected), "cm", 1)


@pytest.mark.usefixtures("no_plots")
def test_evaluate_takes_paths_and_clips_by_name(clip, tmp_path):
    mocapstudio.save(other := clip.at(slice(25)), file := tmp_path / "a.bvh")
    both = mean_of({"path": file, 2: clip}, floor=np.float64(0))
    assert both == (pytest.approx((mean_of(clip)[0] + mean_of(other)[0]) / 2), "file", 2)


def test_numpy_numbers_leave_a_result_fit_for_json(clip):
    assert (
        json.loads(json.dumps(mocapstudio.compare(clip, "hold", floor=np.float32(2)).to_dict()))["body"][
            "floor"
        ]
        == 2
    )


@pytest.mark.parametrize("suffix", [".glb", ".bvh"])
def test_a_reduction_made_with_a_function_can_be_saved(clip, tmp_path, suffix):
    def nearest(keys):
        near = np.abs(keys.key_frames[:, None] - keys.frames).argmin(axis=0)
        return keys.rotations[near], keys.translations[near]

    reduction = mocapstudio.reduce(clip, 5, mode="poses", method=nearest, pin=[3.0], unit="cm")
    mocapstudio.save(reduction, file := tmp_path / f"a{suffix}")
    assert 3 in reduction.key_frames and file.stat().st_size


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda clip: mocapstudio.compare(clip, predictions=clip), "predictions must be .* a dict"),
        (lambda clip: mocapstudio.compare(clip, joints=[0]), "no joint"),
        (lambda clip: mocapstudio.trace(clip, joints=[0]), "no joint"),
        (lambda clip: mocapstudio.evaluate([3]), "clips must be a path, a clip"),
        (lambda clip: mocapstudio.save("a.bvh", clip), "path must be a path, not a Clip"),
        (lambda clip: mocapstudio.reduce(clip, 1, pin=[2.5]), "whole number"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_explained(clip, call, cause):
    with pytest.raises(mocapstudio.MocapError, match=cause):
        call(clip)

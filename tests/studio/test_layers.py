from dataclasses import dataclass

import pytest

import mocapstudio
from mocapstudio import MocapWarning
from mocapstudio.document.layers import Predicted, Source
from mocapstudio.document.storage import save_document
from mocapstudio.files.changes import keyed
from mocapstudio.files.opening import open_document
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.shot import Text
from mocapstudio.rendering.staging import stage
from mocapstudio.studio import edits
from mocapstudio.studio.exports import Exports
from mocapstudio.studio.files import Files


def lettering(prepared):
    document = prepared.document
    shot = stage(document, prepared.cast, document.camera, 5, (1280, 720))
    return [item.text for item in shot.overlay if isinstance(item, Text)]


def test_layers_stand_by_family_and_methods_keep_the_order_they_were_named_in(document):
    named = ("hold", "quat-slerp", "euler-cardinal", "euler-linear")
    document = edits.show_uninterpolated(document.with_methods(named), "quaternion", True)
    assert document.methods == named
    assert document.labels == [
        "original",
        "euler-cardinal",
        "euler-linear",
        "quat-uninterpolated",
        "quat-slerp",
        "hold",
    ]


def test_a_new_kind_of_source_is_drawn_scored_and_exported_with_no_other_change(document):
    @dataclass(frozen=True)
    class Raised(Source):
        height: float
        label = "raised"

        def motion(self, document):
            clip = document.clip
            translations = clip.translations.copy()
            translations[:, 0, 1] += self.height
            return mocapstudio.Clip(clip.skeleton, clip.frame_time, clip.rotations, translations)

    document = document.with_sources(Raised, [Raised(3.0)])
    prepared = prepare(document)
    assert prepared.scores["raised"].position_mean == pytest.approx(3.0)
    assert lettering(prepared)[-2] == "raised" and lettering(prepared)[-1].startswith("3.0")
    assert "raised" in document.exportable and list(document.other_motions()) == ["raised"]


def test_only_what_an_edit_touches_is_fitted_again(document):
    document = edits.show_uninterpolated(document, "euler", True)
    first = prepare(document)

    def refitted(edited):
        kept = [actor.motion for actor in first.cast.actors]
        return [a.layer.label for a in prepare(edited, first).cast.actors if a.motion not in kept]

    assert refitted(edits.set_range(document, 5, 50)) == []
    assert refitted(edits.show_method(document, "hold", True)) == ["hold"]
    assert refitted(keyed(document, 7)) == list(document.methods)


def test_a_prediction_of_part_of_the_scored_frames_is_shown_but_not_ranked(studio, tmp_path):
    def edit(document):
        studio.edit("Edit", document)
        studio.settle()
        return "part" in studio.prepared.scores, "part" in studio.prepared.errors

    def warnings():
        return [message.text for message in studio.messages.log if message.level == "warning"]

    held = mocapstudio.interpolate(studio.document.clip, "hold", every=10)
    mocapstudio.save(held.at(slice(20, 41)), tmp_path / "part.bvh")
    edit(edits.set_range(studio.document, 20, 40))
    Files(studio).load_prediction(tmp_path / "part.bvh")
    studio.settle()
    assert list(studio.prepared.scores)[-1] == "part" and not warnings()

    for end in (330, 200):
        assert edit(edits.set_range(studio.document, 0, end)) == (False, False)
    assert lettering(studio.prepared)[-2:] == ["part", "unscored: only 20–40"]
    (warning,) = warnings()
    assert "'part' covers only frames 20 to 40" in warning
    Exports(Files(studio)).report(tmp_path / "report.html")
    studio.settle()
    assert "3 methods on stroll.bvh" in (tmp_path / "report.html").read_text()

    assert edit(edits.set_keys(studio.document, [19, 30, 41])) == (True, True)
    assert edit(edits.set_keys(studio.document, [19, 30, 42])) == (False, False)


def test_a_prediction_in_no_file_is_left_out_of_a_saved_document(document, tmp_path):
    made = Predicted("mine", None, (0, 330), document.clip)
    with pytest.warns(MocapWarning, match="'mine' is in no file"):
        save_document(document.with_sources(Predicted, [made]), tmp_path / "a.mocap.json")
    assert open_document(tmp_path / "a.mocap.json").layers == document.layers

"""The reader of usual headers, against the one that goes word by word."""

import random
import re

import pytest

import mocapstudio
from mocapstudio.formats.bvh import hierarchy
from mocapstudio.formats.bvh.source import Source
from mocapstudio.problems import MocapError, reporting_to

HEADER = """HIERARCHY
ROOT Hips
{
\tOFFSET 0 1.5 -2e-05
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
\tJOINT rig:Left.Leg
\t{
\t\tOFFSET 1.25 -3. 0
\t\tCHANNELS 1 Xrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 0 -4 0
\t\t}
\t}
\tJOINT Spine
\t{
\t\tOFFSET 0 2 0
\t}
}
ROOT Ball
{
\tOFFSET 9 9 9
\tCHANNELS 0
}
MOTION
Frames: 0
"""
WORDS = re.findall(r"\s+|\S+", HEADER)
STRAYS = [
    *set(WORDS),
    "",
    "",
    "\r",
    "\r\n",
    "\xa0",
    "# x",
    "1e999",
    "1,5",
    "xrotation",
    "03",
    "é",
    "{}",
    "\0",
]


def outcome(path):
    source, told = Source(path), []
    with reporting_to(lambda *notice: told.append(notice)):
        try:
            return hierarchy.read_hierarchy(source).joints, source.word_start, source.cursor, told
        except MocapError as error:
            return str(error)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [HEADER, mocapstudio.sample_path("walk").read_text()], ids=["odd", "walk"])
def test_a_usual_header_is_not_read_word_by_word(tmp_path, monkeypatch, text, ending):
    (path := tmp_path / "a.bvh").write_bytes(text.replace("\n", ending).encode())
    monkeypatch.delattr(hierarchy, "_nodes_word_by_word")
    assert len(outcome(path)[0]) == len(re.findall("ROOT|JOINT|End Site", text))


def test_both_readers_agree_on_any_change_to_a_header(tmp_path, monkeypatch):
    rng, path, accepted = random.Random(0), tmp_path / "a.bvh", 0
    for _ in range(1000):
        words = list(WORDS)
        for _ in range(rng.choice([1, 1, 2])):
            place = rng.randrange(len(words))
            words[place] = rng.choice(sorted(STRAYS)) + words[place] * rng.randrange(2)
        path.write_bytes("".join(words).encode())
        found = outcome(path)
        with monkeypatch.context() as patched:
            patched.setattr(hierarchy, "_usual_nodes", lambda source: [])
            assert found == outcome(path), "".join(words)
        accepted += not isinstance(found, str)
    assert 100 < accepted < 900

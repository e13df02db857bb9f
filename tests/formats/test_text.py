"""Short texts, which are the hardest to recognise, come back as they were written."""

import charset_normalizer
import pytest

import mocapstudio
from mocapstudio.formats.text import decode
from mocapstudio.problems import MocapError, MocapWarning, UsageError
from tests.support.bvh_text import bvh_text

SHORT = [
    "1\n",
    "frame,note\n0,Nalu \U0001f468\u200d\U0001f52c ✅\n10,pas\n25,fin\n",
    "0,10,25\r\n",
    "頭 頭 0 0 1\n",
    "голова Head 0,5 1 2\n",
    "| a | b |\n|---|---|\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", SHORT)
def test_unicode_needs_no_warning(text, encoding):
    assert decode(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    "text", ["é", "Épaule", "Œil", "Fuß", "“Left hand” Head –1\n", "# and so on…\n5\n", "€ 1\xa0250"]
)
def test_windows_text_is_read_with_a_warning(text):
    with pytest.warns(MocapWarning, match="a.txt: .*Windows-1252.*encoding="):
        assert decode(text.encode("cp1252"), "a.txt") == text


def test_what_is_not_text_is_refused():
    with pytest.raises(MocapError, match="binary file"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.txt")
    with pytest.raises(UsageError, match="no text encoding 'zip'"):
        decode(b"\xe9", "a.txt", "zip")


def test_a_clip_is_recognised_from_its_start_and_utf_8_without_any_search(tmp_path, monkeypatch):
    sizes, search = [], charset_normalizer.from_bytes
    monkeypatch.setattr(
        charset_normalizer, "from_bytes", lambda data, **how: sizes.append(len(data)) or search(data, **how)
    )
    for encoding in "utf-8", "utf-16":
        (tmp_path / "a.bvh").write_text(bvh_text().replace("Arm", "腕") + "\n" * 10**6, encoding)
        assert mocapstudio.load(tmp_path / "a.bvh").skeleton.names[1] == "腕"
    assert len(sizes) == 1 and sizes[0] < 10**5


def test_a_clip_warns_once_and_loads_whatever_its_names_hold(tmp_path):
    (tmp_path / "a.bvh").write_bytes(bvh_text().replace("Arm", "左　腕").replace("Hips", "腰").encode("sjis"))
    with pytest.warns(MocapWarning, match="encoding=") as warnings:
        names = mocapstudio.load(tmp_path / "a.bvh").skeleton.names
    assert len(warnings) == 1 and not names[0].isascii() and not names[1].isascii()

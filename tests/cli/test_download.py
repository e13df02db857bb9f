"""`download`, against a server on loopback and no other."""

import json
import socket
import time
from pathlib import PurePosixPath

import pytest

import mocapstudio
from mocapstudio.files import cmu, fetching
from tests.support.mirror import ASF, FILES, amc, answer

TAKE, SKELETON = "/subjects/02/02_02.amc", "/subjects/02/02.asf"
SERVED = {PurePosixPath(path).name: content for path, content in FILES.items()}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my clips" / "cmu"


@pytest.fixture
def download(cli, mirror, folder):
    return lambda *words, url=mirror.url: cli("download", "cmu", *words, "-o", folder, "--mirror", url)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*")}


def test_only_the_takes_named_and_their_skeletons_are_asked_for_once_each(download, mirror, folder):
    done = download("02_02", "124_01,2_1", "02_02.AMC", "--json", url=mirror.url + "/")
    assert (done.code, done.err) == (0, "")
    assert contents(folder) == SERVED and sorted(mirror.asked) == sorted(FILES)
    result = json.loads(done.out)
    assert [take["take"] for take in result["takes"]] == ["02_02", "124_01", "02_01"]
    assert result["takes"][1] == {
        "take": "124_01",
        "motion": str(folder / "124_01.amc"),
        "skeleton": str(folder / "124.asf"),
        "bytes": len(amc(20)),
    }
    assert "mocap.cs.cmu.edu" in result["credit"] and "EIA-0196217" in download("02_01").out


def test_the_default_address_is_the_sites():
    url = cmu.file_url(cmu.parse_mirror(None), "02_02.amc")
    assert url == "http://mocap.cs.cmu.edu/subjects/02/02_02.amc"


def test_python_reports_progress_and_a_cancelled_download_leaves_nothing(mirror, folder):
    def cancel(done):
        if done > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mocapstudio.download("cmu", "02_02", folder, mirror=mirror.url, progress=cancel)
    assert not folder.exists()
    ticks = []
    result = mocapstudio.download("CMU", ["02_02"], folder, mirror=mirror.url, progress=ticks.append)
    assert ticks == sorted(ticks) and len(set(ticks)) > 4 and ticks.index(1) == len(ticks) - 1
    assert [row["take"] for row in result] == ["02_02"]


def test_it_runs_again_but_another_file_in_the_way_stops_it_before_anything_is_written(
    download, mirror, folder
):
    assert download("02_02").code == 0
    mirror.asked.clear()
    assert download("02_02", "02_01").code == 0 and len(mirror.asked) == 3
    (folder / "02.asf").write_bytes(b"edited")
    before, refused = contents(folder), download("124_01", "02_02")
    assert refused.code == 1 and "02.asf" in refused.err and "--force" in refused.err
    assert contents(folder) == before
    assert download("124_01", "02_02", "--force").code == 0 and contents(folder) == SERVED


FAULTS = {
    "missing take": (TAKE, answer(b"", 404), "there is no take 02_02"),
    "missing skeleton": (SKELETON, answer(b"", 404), "no skeleton for subject 02"),
    "busy": (TAKE, answer(b"", 503), "answers 503 Service Unavailable"),
    "cut off": (TAKE, answer(amc(50), length=lambda _: 99_999), "cut off"),
    "cut off in a row, with no length": (TAKE, answer(amc(50)[:-1], length=None), "cut off"),
    "cut off in a frame, with no length": (TAKE, answer(amc(50)[:-8], length=None), "cut off"),
    "skeleton cut off, with no length": (SKELETON, answer(ASF[:-8], length=None), "cut off"),
    "hung up on": (TAKE, lambda handler: None, "cut off"),
    "silent": (TAKE, lambda handler: time.sleep(3), "silent for 1 seconds"),
    "web page": (TAKE, answer(b"\xef\xbb\xbf\n<!DOCTYPE HTML>\n1\n<p>Sign in"), "a web page"),
    "web page for a skeleton": (SKELETON, answer(b"<html><body>Moved"), "a web page"),
    "other text": (TAKE, answer(b"Down for maintenance"), "not an AMC motion"),
    "empty": (TAKE, answer(b""), "an empty file"),
    "too large": (TAKE, answer(amc(4000), length=lambda _: 1 << 40), "limit of 256 MiB"),
}


@pytest.mark.parametrize(("path", "fault", "cause"), FAULTS.values(), ids=list(FAULTS))
def test_a_fault_is_named_and_only_whole_takes_are_left(
    download, mirror, folder, monkeypatch, path, fault, cause
):
    if "silent" in cause:
        monkeypatch.setattr(fetching, "_PATIENCE_SECONDS", 1)
    mirror.answers[path] = fault
    done = download("124_01", "02_02")
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
    assert cause in done.err and path in done.err and "1 take before it" in done.err
    assert contents(folder) == {name: SERVED[name] for name in ("124.asf", "124_01.amc")}


def test_a_failed_forced_download_keeps_the_old_file(download, mirror, folder):
    assert download("02_02").code == 0
    mirror.answers[TAKE] = FAULTS["cut off"][1]
    assert download("02_02", "--force").code == 1 and contents(folder)["02_02.amc"] == FILES[TAKE]


def test_whole_files_need_no_stated_length(download, mirror, folder):
    mirror.answers = {path: answer(content, length=None) for path, content in FILES.items()}
    assert download("02_01", "02_02", "124_01").code == 0 and contents(folder) == SERVED


def test_a_refused_connection_is_named_without_the_password(download, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = download("02_02", url=f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
    assert done.code == 1 and "cannot be reached" in done.err and "refused" in done.err
    assert "secret" not in done.err and not folder.exists()


@pytest.mark.parametrize("take", ["02", "02_*", "../02_02", "02_02.asf", "1000_01", ","])
def test_what_is_not_a_take_asks_for_nothing(download, mirror, take):
    done = download(take)
    assert (done.code, mirror.asked) == (2, []) and "such as 02_02" in done.err


def test_a_wrong_database_mirror_or_folder_asks_for_nothing(cli, download, mirror, tmp_path):
    assert "only one is cmu" in cli("download", "02_01", "02_02", "-o", tmp_path, "--mirror", mirror.url).err
    for url in (mirror.url.removeprefix("http://"), f"{mirror.url}/?page=1", ""):
        assert "a mirror is an http" in download("02_02", url=url).err
    (file := tmp_path / "file").touch()
    assert "need a folder" in cli("download", "cmu", "02_02", "-o", file, "--mirror", mirror.url).err
    assert not mirror.asked

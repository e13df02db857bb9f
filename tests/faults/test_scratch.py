"""What the sweep of abandoned scratch folders takes, and what it leaves."""

import os

from mocapstudio.formats.files import replacing
from mocapstudio.formats.scratch import PREFIX, sweep


def test_a_write_in_progress_survives_another(tmp_path):
    with replacing(tmp_path / "slow.txt") as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "quick.txt") as quick:
            quick.write_text("quick")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "slow.txt": "slow",
        "quick.txt": "quick",
    }


def test_another_machines_work_stays_for_a_day_and_a_users_for_good(tmp_path):
    for name, file in (("theirs", "owner"), ("notes", "mine.txt")):
        (tmp_path / f"{PREFIX}{name}").mkdir()
        (tmp_path / f"{PREFIX}{name}" / file).write_text("mocapstudio on another\n")
    (tmp_path / f"{PREFIX}file").write_text("mine")
    sweep(tmp_path)
    everything = list(tmp_path.iterdir())
    assert len(everything) == 3
    for path in everything:
        os.utime(path, (0, 0))
    sweep(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {f"{PREFIX}notes", f"{PREFIX}file"}

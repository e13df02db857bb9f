import pytest

from mocapstudio.cli.app import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_listed_with_its_whole_summary(cli, command):
    own, listing = cli(command, "--help"), cli("--help")
    summary = " ".join(own.out.split("\n\n")[1].split())
    assert own.code == listing.code == 0
    assert f"{command} {summary}" in " ".join(listing.out.split())


def test_options_stand_under_their_headings(cli):
    sections = dict(part.partition(":\n")[::2] for part in cli("compare", "--help").out.split("\n\n"))
    assert "--every N" in sections["Keys and range"] and "--unit U" in sections["Reading the file"]
    assert sections["Options"].partition("--json")[2].split()[0] == "Print"  # a switch takes no value

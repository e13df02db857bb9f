from tests.support.mirror import FILES


def test_takes_are_downloaded_and_the_first_is_opened(mirror, start, tmp_path):
    window = start()

    def ask_for(takes):
        window.type("download.takes", takes)
        window.settle()

    window.menu("File", "download")
    window.draw(5)
    window.type("download.mirror", mirror.url, enter=False)
    ask_for("walk")
    assert (window.ask("app.page"), mirror.asked) == ("download", [])
    ask_for("02_09")
    assert "there is no take 02_09" in str(window.alerts())

    window.menu("File", "download")
    window.draw(5)
    assert window.ask("dpg.get_value(find('download.mirror'))") == mirror.url
    ask_for("124_01 02_01")
    assert window.ask("[studio.name, document.original.frame_count]") == ["124_01.amc", 20]
    assert (tmp_path / "cmu" / "02_01.amc").read_bytes() == FILES["/subjects/02/02_01.amc"]

import re
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from mocapstudio.studio.manual import manual_html


def test_every_page_is_there_and_every_link_and_picture_works_offline():
    page = manual_html()
    anchors = set(re.findall(r' id="([^"]+)"', page))
    assert {path.stem for path in Path(__file__).parents[2].glob("docs/*.md")} < anchors
    assert set(re.findall(r'href="#([^"]+)"', page)) - anchors == set()
    pictures = re.findall(r'src="([^"]+)"', page)
    assert len(pictures) > 5
    for address in map(urlparse, pictures):
        assert address.scheme == "file" and Path(url2pathname(address.path)).is_file()

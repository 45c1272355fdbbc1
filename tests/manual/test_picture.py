"""The picture in docs/guides/windows.md is what the module's replies draw."""

import filecmp
import subprocess
import sys

from manual_pages import DOCS


def test_the_picture_is_up_to_date(server, tmp_path):
    drawn = tmp_path / "windows.svg"
    subprocess.run([sys.executable, DOCS / "images/windows.py", server.url, drawn], check=True)
    assert filecmp.cmp(drawn, DOCS / "images/windows.svg", shallow=False), (
        "run scripts/draw-windows, and check docs/guides/windows.md against the new picture"
    )

"""scripts/demo --web, run as a user would."""

import os
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from live_page import address_of, expect_status
from redis_servers import HOST, MODULE, ROOT


def test_the_demos_traffic_moves_the_lists_until_ctrl_c(open_tab, tmp_path_factory):
    scratch, stale = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("stale")
    (stale / "redis_hot.py").write_text("raise ImportError('not the client of this checkout')")
    environment = {"HOT_MODULE": str(MODULE), "TMPDIR": str(scratch), "PYTHONPATH": str(stale)}
    with subprocess.Popen(
        [ROOT / "scripts/demo", "--web"],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as demo:
        try:
            address = address_of(demo)
            page = open_tab(address)
            expect(page.locator("#today li")).to_have_count(5)
            expect(page.get_by_title("Unlisted yesterday")).to_have_count(0)
            scores = page.locator("#today .score")
            expect(scores).not_to_have_text(scores.all_text_contents())
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    expect_status(page, "The shop's server is not answering")
    assert list(scratch.iterdir()) == []
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, urlsplit(address).port))

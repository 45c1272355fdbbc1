"""scripts/demo --web, run as a user would."""

import os
import shlex
import signal
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from live_page import NO_APP, NO_REDIS, address_of, expect_status
from redis_servers import HOST, MODULE, ROOT


@contextmanager
def demo_until_ctrl_c(**environment):
    with subprocess.Popen(
        [ROOT / "scripts/demo", "--web"],
        env=os.environ | {"HOT_MODULE": str(MODULE)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as demo:
        try:
            yield demo
        finally:
            os.killpg(demo.pid, signal.SIGINT)
            demo.wait()


def said_after(demo, words):
    return next(line.partition(words)[2].strip() for line in demo.stdout if words in line)


def expect_traffic(page):
    expect(page.locator("#today li")).to_have_count(5)
    expect(page.get_by_title("Unlisted yesterday")).to_have_count(0)
    scores = page.locator("#today .score")
    expect(scores).not_to_have_text(scores.all_text_contents())


def test_the_demos_traffic_moves_the_lists_until_ctrl_c(open_tab, tmp_path_factory):
    scratch, stale = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("stale")
    (stale / "redis_hot.py").write_text("raise ImportError('not the client of this checkout')")
    with demo_until_ctrl_c(TMPDIR=str(scratch), PYTHONPATH=str(stale)) as demo:
        address = address_of(demo)
        page = open_tab(address)
        expect_traffic(page)
    expect_status(page, NO_APP)
    assert list(scratch.iterdir()) == []
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, urlsplit(address).port))


def test_the_demo_outlives_its_redis_and_says_how_to_start_another(open_tab, tmp_path):
    with demo_until_ctrl_c() as demo:
        port = said_after(demo, f"server is on {HOST}:")
        page = open_tab(address_of(demo))
        subprocess.run(["redis-cli", "-h", HOST, "-p", port, "SHUTDOWN"], check=True)
        expect_status(page, NO_REDIS)
        restart = shlex.split(said_after(demo, "To start another:"))
        with subprocess.Popen(restart, cwd=tmp_path) as another:
            try:
                expect_status(page, "Live")
                expect_traffic(page)
            finally:
                another.kill()

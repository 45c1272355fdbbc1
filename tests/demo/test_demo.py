"""scripts/demo, run as a user would. Its live page is tested in tests/web."""

import os
import re
import shutil
import signal
import socket
import subprocess
import urllib.request
from urllib.parse import urlsplit

import pytest

from redis_servers import HOST, MODULE, PROGRAM, ROOT

BUILT = {"HOT_MODULE": str(MODULE), "HOT_PROGRAM": str(PROGRAM)}


def demo(tmp_path, *arguments, typed="", **environment):
    return subprocess.run(
        [ROOT / "scripts/demo", *arguments],
        cwd=tmp_path,
        env=os.environ | BUILT | {"TMPDIR": str(tmp_path)} | environment,
        input=typed,
        capture_output=True,
        text=True,
    )


def test_it_prints_the_top_ten_and_cleans_up(tmp_path):
    done = demo(tmp_path)
    assert done.returncode == 0, done.stderr
    assert "> HOT.TOP products 5 WITHSCORES\n" in done.stdout

    table = re.findall(r"^ +(\d+) +\w+ +([\d.]+) +(\d+) +(\d+)$", done.stdout, re.MULTILINE)
    ranks, scores, likes, views = ([*map(float, column)] for column in zip(*table, strict=True))
    assert ranks == list(range(1, 11))
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([0.3 * v + 0.7 * k for v, k in zip(views, likes, strict=True)])

    assert list(tmp_path.iterdir()) == []
    port = re.search(r"server is on 127\.0\.0\.1:(\d+)", done.stderr)[1]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, int(port)))


def test_cli_hands_over_the_same_board(tmp_path):
    done = demo(tmp_path, "--cli", typed="HOT.CARD products\n")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("\n20\n")


def test_it_replays_the_users_own_log_on_its_own_server(tmp_path, server):
    (tmp_path / "my log.csv").write_text("time;sku\n2024-03-14;mug\n2024-03-15;mug\n")
    done = demo(tmp_path, "my log.csv", "--item", "sku", "--as", "sale", REDIS_URL=server.url)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split("The board takes")[0].split()[-4:] == ["1", "mug", "2", "2"]
    assert server.call("DBSIZE") == 0
    assert demo(tmp_path, "my log.csv").returncode == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "log.csv --web --item sku --as sale",
        "log.csv --item sku --as sale --web",
        "--web log.csv --item sku --as sale",
        "2024 --web --item sku --as sale",
    ],
)
def test_web_opens_the_console_on_the_users_own_log_until_ctrl_c(tmp_path, arguments):
    for name in ("log.csv", "2024"):
        (tmp_path / name).write_text("time,sku\n2024-03-14,mug\n")
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [ROOT / "scripts/demo", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | BUILT | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as running:
        try:
            replayed = ""
            while not (line := next(running.stdout)).startswith("http://"):
                replayed += line
            assert re.search(r"^ +1 +mug ", replayed, re.MULTILINE)
            browser = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            with browser.open(line.strip(), timeout=60) as page:
                assert page.status == 200
                assert "redis-hot" in page.read().decode()
        finally:
            os.killpg(running.pid, signal.SIGINT)
    assert list(scratch.iterdir()) == []
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, urlsplit(line).port))


def test_web_opens_no_console_on_a_log_that_is_refused(tmp_path):
    (tmp_path / "log.csv").write_text("time,sku\n2024-03-14,mug\n")
    done = demo(tmp_path, "log.csv", "--web")
    assert done.returncode == 1
    assert "--item" in done.stderr
    assert "http://" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--wbe"], "unexpected arguments: --wbe"),
        (["--web", "70000"], "not a port: 70000"),
        (["--web", "8000", "log.csv"], "unexpected arguments: 8000 log.csv"),
        (["--cli", "log.csv", "--web"], "choose one of --cli and --web"),
        (["missing.csv"], "can't read missing.csv"),
        (["missing.csv", "--web"], "can't read missing.csv"),
        (["--web", "missing.csv"], "can't read missing.csv"),
    ],
)
def test_bad_arguments_are_named(tmp_path, arguments, error):
    done = demo(tmp_path, *arguments)
    assert done.returncode == 1
    assert error in done.stderr


def test_with_no_package_manager_it_names_what_is_missing(tmp_path):
    for program in ("bash", "dirname", "echo", "sort", "xargs"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = demo(tmp_path, PATH=str(tmp_path), REDIS_SERVER="")
    assert done.returncode == 1
    assert "Debian packages: redis-server redis-tools" in done.stderr

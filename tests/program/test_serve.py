"""`redis-hot serve`."""

import os
import shutil
import signal
import socket
import subprocess

import pytest
import redis

from redis_servers import HOST, MODULE, PROGRAM, SERVER


@pytest.fixture
def serve(tmp_path):
    """Its temporary files go into `tmp_path / "tmp"`."""
    (tmp_path / "tmp").mkdir()
    started = []

    def start(*arguments, program=PROGRAM, **environment):
        usual = {"HOT_MODULE": str(MODULE), "REDIS_SERVER": SERVER, "TMPDIR": str(tmp_path / "tmp")}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command, environment = [program, "serve", *arguments], os.environ | usual | environment
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.terminate()
    assert list((tmp_path / "tmp").iterdir()) == []


def connect(process):
    return redis.Redis.from_url(process.stdout.readline().strip(), decode_responses=True)


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, "stdin", "SHUTDOWN"])
def test_it_prints_a_url_and_leaves_nothing(serve, end):
    process = serve("--until-stdin-closes")
    client = connect(process)
    assert client.execute_command("HOT.VIEW", "shop", "mug", "ann") == 1
    port = client.info()["tcp_port"]
    if end == "stdin":
        process.stdin.close()
    elif end == "SHUTDOWN":
        client.shutdown()
    else:
        process.send_signal(end)
    assert (process.wait(), process.stdout.read(), process.stderr.read()) == (0, "", "")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, port))


def test_options_reach_the_server_but_it_stays_on_loopback(serve):
    options = ["--hot.timezone", "Asia/Seoul", "--bind", "0.0.0.0", "--loglevel", "warning"]
    settings = connect(serve("--", *options)).config_get("*")
    assert (settings["hot.timezone"], settings["bind"]) == ("Asia/Seoul", HOST)


def test_it_finds_valkey_on_the_path_and_the_module_beside_itself(serve, tmp_path):
    (tmp_path / "valkey-server").symlink_to(shutil.which(SERVER))
    (tmp_path / "libredis_hot.so").symlink_to(MODULE)
    program = shutil.copy(PROGRAM, tmp_path)
    process = serve(program=program, PATH=str(tmp_path), REDIS_SERVER="", HOT_MODULE="")
    assert connect(process).execute_command("HOT.VIEW", "shop", "mug", "ann") == 1


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        ([], {"PATH": "", "REDIS_SERVER": ""}, "neither redis-server nor valkey-server"),
        (["--server", "missing-server"], {}, "can't run missing-server"),
        (["--module", "missing.so"], {}, "missing.so: No such file"),
        (["--module", __file__], {}, "failed to load"),
        (["--", "--hot.timezone", "Nowhere"], {}, "timezone"),
    ],
)
def test_a_failure_is_named(serve, arguments, environment, cause):
    process = serve(*arguments, **environment)
    assert (process.wait(), process.stdout.read()) == (1, "")
    assert cause in process.stderr.read()

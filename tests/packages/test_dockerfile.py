"""The Dockerfile, on local stand-ins for the official images, and the files that use its images.

No Docker engine or cluster is needed. Each service's command is run as its file gives it.
"""

import json
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import kubernetes_validate
import pytest
import redis
import yaml
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from build_tools import run
from packaging_tools import conda_forge, debian
from redis_servers import HOST, ROOT, free_port
from web_console import Console

pytestmark = pytest.mark.timeout(1800)
BASES = {"redis:8": "redis-server=8", "valkey/valkey:9": "valkey-server=9"}
SERVERS = {"redis:8": "redis-server", "valkey/valkey:9": "valkey-server"}
VALUES = yaml.safe_load((ROOT / "deploy/valkey-values.yaml").read_text())
SYNC = yaml.safe_load((ROOT / "deploy/sync.yaml").read_text())


class Buildah:
    """The command, with a store of its own."""

    def __init__(self, directory):
        self.command = ("buildah", "--root", directory / "store", "--runroot", directory / "run")

    def __call__(self, *arguments):
        return run(*self.command, *arguments).strip()

    def stand_in(self, name, root, *, programs=None, variables=()):
        container = self("from", "scratch")
        self("add", container, root)
        if programs:
            self("copy", container, programs, "/usr/local")
        path = "PATH=/rust/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        self("config", *(f"--env={one}" for one in (path, *variables)), container)
        self("commit", "--quiet", "--rm", container, name)

    def build(self, tag, *options):
        # This machine lends the stand-in its Rust and its crates.
        rust = run("rustc", "--print", "sysroot").strip()
        crates = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry"
        volumes = (f"--volume={rust}:/rust:ro", f"--volume={crates}:/cargo/registry")
        self(
            "build",
            "--isolation=chroot",
            "--pull-never",
            "--layers",
            *volumes,
            *options,
            f"--tag={tag}",
            ROOT,
        )

    def inside(self, image, *options):
        """What goes before a command that is to run in a new container, and not as root."""
        container = self("from", "--pull-never", image)
        return (*self.command, "run", "--isolation=chroot", "--user=999", *options, container)


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """It has the images `library`, and `hot-` with the name of each server."""
    directory = tmp_path_factory.mktemp("images")
    tool = Buildah(directory)
    root = debian(
        directory / "root.tar", "--variant=apt", "--include=gcc,libc6-dev,ca-certificates"
    )
    quickly = ("CARGO_PROFILE_RELEASE_OPT_LEVEL=0", "CARGO_PROFILE_RELEASE_LTO=off")
    variables = ("CARGO_HOME=/cargo", "CARGO_NET_OFFLINE=true", *quickly)
    tool.stand_in("rust:1-bookworm", root, variables=variables)
    tool("tag", "rust:1-bookworm", "busybox:1.37")
    run("cargo", "fetch", "--locked", cwd=ROOT)
    for base, package in BASES.items():
        tool.stand_in(base, root, programs=conda_forge(directory / SERVERS[base], package))
        tool.build(f"hot-{SERVERS[base]}", f"--build-arg=BASE={base}")
    tool.build("library", "--target=library")
    yield tool
    tool("rm", "--all")
    tool("rmi", "--all", "--force")


@pytest.fixture
def volume(tmp_path):
    def make(name):
        (tmp_path / name).mkdir()
        os.chown(tmp_path / name, 999, 999)
        return tmp_path / name

    return make


@contextmanager
def serving(*command):
    """Runs a server's command on a free loopback port, and gives a client."""
    port = free_port()
    with subprocess.Popen([*command, "--bind", HOST, "--port", str(port)]) as server:
        try:
            client = redis.Redis(HOST, port, retry=Retry(ConstantBackoff(0.1), 300))
            client.ping()
            yield client
        finally:
            subprocess.run(["redis-cli", "-h", HOST, "-p", str(port), "SHUTDOWN"])
    assert server.returncode == 0


@pytest.mark.parametrize("server", SERVERS.values())
def test_the_servers_own_command_loads_the_module_once(buildah, volume, server):
    data = volume("data")
    (data / "server.conf").write_text("dir /data\nappendonly yes\n")
    os.chown(data / "server.conf", 999, 999)
    inside = buildah.inside(f"hot-{server}", f"--volume={data}:/data")
    # The second start finds the line that CONFIG REWRITE has written.
    for command, counted in [(server, 1), (f"/usr/local/bin/{server}", 0)]:
        with serving(*inside, command, "/data/server.conf") as client:
            assert client.execute_command("HOT.VIEW", "products", "kettle", "ann") == counted
            client.config_rewrite()
    assert "libredis_hot.so" in (data / "server.conf").read_text()

    assert " v=" in run(*inside, server, "--version")
    snapshot = "/data/appendonlydir/appendonly.aof.1.base.rdb"
    assert "RDB looks OK" in run(*inside, server.replace("server", "check-rdb"), snapshot)
    # The entry point of the Redis image drops root's rights only if the command has this path.
    found = run(*inside, "sh", "-c", f'readlink -f "$(command -v {server})"')
    assert found == f"/usr/local/bin/{server}\n"
    serve = "sleep 2 | redis-hot serve --until-stdin-closes"
    assert run(*inside, "sh", "-c", serve).startswith(f"redis://{HOST}:")


@pytest.mark.parametrize("server", SERVERS.values())
def test_a_sentinel_gets_no_module(buildah, volume, server):
    data = volume("data")
    inside = buildah.inside(f"hot-{server}", f"--volume={data}:/data")
    for command, flags in [(server, ["--sentinel"]), (server.replace("server", "sentinel"), [])]:
        (data / "sentinel.conf").write_text("")
        os.chown(data / "sentinel.conf", 999, 999)
        with serving(*inside, command, "/data/sentinel.conf", *flags) as client:
            assert client.sentinel_masters() == {}


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """compose.yaml, as Docker Compose itself reads it."""
    [compose] = conda_forge(tmp_path_factory.mktemp("compose") / "env", "docker-compose").glob(
        "**/bin/docker-compose"
    )
    clean = {"PATH": os.environ["PATH"], "HOT_WEB_PASSWORD": "open sesame"}
    return json.loads(
        run(compose, "--profile=web", "config", "--format=json", cwd=ROOT, env=clean)
    )["services"]


def test_compose_writes_behind_and_keeps_its_data(buildah, volume, services):
    server, sync = services["redis"], services["sync"]
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", [])} == {HOST}
    mounts = {
        name: f"--volume={volume(name)}:{one['volumes'][0]['target']}"
        for name, one in services.items()
        if "volumes" in one
    }
    # The images' entry point puts the server's name before arguments that begin with a dash.
    start = (
        *buildah.inside("hot-redis-server", mounts["redis"], "--workingdir=/data"),
        "redis-server",
    )
    with serving(*start, *server["command"]) as client:
        client.execute_command("HOT.DEFINE", "products", '{"drain": true}')
        client.execute_command("HOT.VIEW", "products", "kettle", "ann")
    with serving(*start, *server["command"]) as client:
        assert client.config_get("appendonly") == {"appendonly": "yes"}
        port = client.connection_pool.connection_kwargs["port"]
        variables = sync["environment"] | {"REDIS_URL": f"redis://{HOST}:{port}"}
        options = (mounts["sync"], *(f"--env={name}={value}" for name, value in variables.items()))
        run(*buildah.inside("hot-redis-server", *options), *sync["command"], "--once")
    directory = Path(mounts["sync"].removeprefix("--volume=").split(":")[0])
    with closing(sqlite3.connect(directory / "hot.db")) as database:
        assert database.execute("SELECT item, total FROM hot_counts").fetchall() == [(b"kettle", 1)]


def test_compose_runs_the_console_behind_a_password(buildah, services):
    web = services["web"]
    assert web["command"][2:] == ["--bind", "0.0.0.0", "--port", str(web["ports"][0]["target"])]
    with serving(*buildah.inside("hot-redis-server"), "redis-server", "--save", "") as client:
        client.execute_command("HOT.VIEW", "products", "kettle", "ann")
        url = f"redis://{HOST}:{client.connection_pool.connection_kwargs['port']}"
        variables = web["environment"] | {"REDIS_URL": url}
        inside = buildah.inside(
            "hot-redis-server", *(f"--env={n}={v}" for n, v in variables.items())
        )
        # This container shares the machine's network, so it keeps to loopback and a free port.
        console = Console(url, program=[*inside, *web["command"][:2]])
        try:
            console.secret = console.act("sign-in", password="open sesame")["key"]
            assert [board["key"] for board in console.boards()["boards"]] == ["products"]
        finally:
            console.stop()


def test_the_charts_values_give_a_plain_valkey_the_module(buildah, volume):
    modules, data = volume("modules"), volume("data")
    [[init_mount], [mount]] = (
        VALUES["extraInitContainers"][0]["volumeMounts"],
        VALUES["extraVolumeMounts"],
    )
    copy = json.loads(buildah("inspect", "--type=image", "library"))["OCIv1"]["config"]["Cmd"]
    run(*buildah.inside("library", f"--volume={modules}:{init_mount['mountPath']}"), *copy)
    (data / "valkey.conf").write_text(f"dir /data\n{VALUES['valkeyConfig']}")
    options = (f"--volume={modules}:{mount['mountPath']}:ro", f"--volume={data}:/data")
    with serving(
        *buildah.inside("valkey/valkey:9", *options), "valkey-server", "/data/valkey.conf"
    ) as client:
        assert client.execute_command("HOT.VIEW", "products", "kettle", "ann") == 1


def test_the_files_for_kubernetes_fit_its_schema():
    # The chart puts these values into its own pod as they are.
    pod = SYNC["spec"]["template"]["spec"]
    container = pod["containers"][0] | {"volumeMounts": VALUES["extraVolumeMounts"]}
    parts = {"initContainers": VALUES["extraInitContainers"], "volumes": VALUES["extraVolumes"]}
    head = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "valkey"}}
    for resource in [SYNC, head | {"spec": parts | {"containers": [container]}}]:
        kubernetes_validate.validate(resource, "1.32", strict=True)


def test_hadolint_finds_nothing():
    assert run("hadolint", ROOT / "Dockerfile") == ""

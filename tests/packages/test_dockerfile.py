"""The Dockerfile, on local stand-ins for the two official images that it starts from."""

import os
import subprocess
from pathlib import Path

import pytest
import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from build_tools import run
from packaging_tools import conda_forge, debian
from redis_servers import HOST, ROOT, free_port

MODULES = "/usr/local/lib/redis/modules"


@pytest.fixture
def buildah(tmp_path):
    """The command, with a store of its own that holds the stand-ins."""
    root = debian(tmp_path / "debian.tar", "--variant=apt", "--include=gcc,libc6-dev")
    server = conda_forge(tmp_path / "redis", "redis-server=8")
    command = ("buildah", "--root", tmp_path / "store", "--runroot", tmp_path / "run")
    container = run(*command, "from", "scratch").strip()
    run(*command, "add", container, root)
    run(*command, "copy", container, server, "/usr/local")
    variables = ("PATH=/rust/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "CARGO_HOME=/cargo")
    quickly = ("CARGO_PROFILE_RELEASE_OPT_LEVEL=0", "CARGO_PROFILE_RELEASE_LTO=off")
    offline = "CARGO_NET_OFFLINE=true"
    run(*command, "config", *(f"--env={one}" for one in (*variables, *quickly, offline)), container)
    run(*command, "commit", "--quiet", "--rm", container, "rust:1-bookworm")
    run(*command, "tag", "rust:1-bookworm", "redis:8")
    yield command
    run(*command, "rm", "--all")
    run(*command, "rmi", "--all", "--force")


@pytest.mark.timeout(1800)
def test_the_image_serves_a_list(buildah):
    # This machine lends the stand-in its Rust and its crates.
    run("cargo", "fetch", "--locked", cwd=ROOT)
    rust = run("rustc", "--print", "sysroot").strip()
    crates = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry"
    volumes = (f"--volume={rust}:/rust:ro", f"--volume={crates}:/cargo/registry")
    run(*buildah, "build", "--isolation=chroot", "--pull-never", *volumes, "--tag=hot", ROOT)

    container = run(*buildah, "from", "--pull-never", "hot").strip()
    port = free_port()
    # As the official entry point does: not as root, and with the modules in that directory.
    entry = f"exec redis-server --bind {HOST} --port {port} --loadmodule {MODULES}/*.so"
    inside = (*buildah, "run", "--isolation=chroot", "--user=nobody", container)
    with subprocess.Popen([*inside, "sh", "-c", entry]) as server:
        client = redis.Redis(HOST, port, retry=Retry(ConstantBackoff(0.1), 600))
        try:
            assert client.execute_command("HOT.VIEW", "products", "kettle", "ann") == 1
            assert client.execute_command("HOT.TOP", "products", 5) == [b"kettle"]
        finally:
            subprocess.run(["redis-cli", "-h", HOST, "-p", str(port), "SHUTDOWN", "NOSAVE"])
    assert server.returncode == 0


def test_hadolint_finds_nothing():
    assert run("hadolint", ROOT / "Dockerfile") == ""

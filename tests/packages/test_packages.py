"""scripts/package, given a native build: its files, unpacked elsewhere and loaded into a server."""

import gzip
import json
import os
import re
import subprocess
from unittest import mock

import pytest

from build_tools import run
from packaging_tools import SCRIPT, VERSION, with_nothing_built
from redis_servers import MODULE, PROGRAM, ROOT


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    environment = os.environ | {"HOT_MODULE": str(MODULE), "HOT_PROGRAM": str(PROGRAM)}
    run(SCRIPT, "new dist", cwd=directory, env=environment)
    return directory / "new dist"


@pytest.fixture
def deb(dist):
    [path] = dist.glob(f"redis-hot_{VERSION}_*.deb")
    return path


@pytest.fixture
def tarball(dist):
    [path] = dist.glob(f"redis-hot-{VERSION}-linux-*.tar.gz")
    return path


def assert_serves_a_list(start_server, library, program):
    with mock.patch("redis_servers.MODULE", library):
        server = start_server()
    modules = json.loads(run("redis-cli", "-u", server.url, "--json", "MODULE", "LIST"))
    [loaded] = (module for module in modules if module["name"] == "hot")
    major, minor, patch = map(int, VERSION.split("."))
    assert (loaded["path"], loaded["ver"]) == (str(library), major * 10000 + minor * 100 + patch)
    assert server.call("HOT.VIEW", "products", "kettle", "user:1") == 1
    assert server.call("HOT.TOP", "products", 5) == ["kettle"]
    assert " kettle " in run(program, "--url", server.url, "top", "products")


def assert_holds_the_programs_help(share):
    assert b"skip\\-unknown" in gzip.decompress(
        (share / "man/man1/redis-hot-replay.1.gz").read_bytes()
    )
    typed = "COMP_WORDS=(redis-hot rep); COMP_CWORD=1"
    complete = "$(complete -p redis-hot | awk '{print $(NF-1)}') redis-hot rep redis-hot"
    script = f'source "$0"; {typed}; {complete}; echo "${{COMPREPLY[@]}}"'
    assert run("bash", "-c", script, share / "bash-completion/completions/redis-hot") == "replay\n"


def assert_holds_the_manual(directory):
    for name in (
        "README.md",
        "redis.conf.example",
        "docs/reference/commands/top.md",
        "monitoring/rules.yml",
        "LICENSE-MIT",
    ):
        assert (directory / name).read_bytes() == (ROOT / name).read_bytes()
    for crate in ("redis-module", "clap"):
        assert f"== {crate} v" in (directory / "THIRD-PARTY-LICENSES").read_text()
    for output in ("node_modules", "target", "build", "__pycache__"):
        assert list(directory.rglob(output)) == []
    links = [
        page.parent / link
        for page in directory.rglob("*.md")
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_checksums_cover_both_files(dist, tarball, deb):
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    assert checked.splitlines() == [f"{tarball.name}: OK", f"{deb.name}: OK"]


def test_the_tarball_works(tarball, tmp_path, start_server):
    run("tar", "-xzf", tarball, cwd=tmp_path)
    [directory] = tmp_path.iterdir()
    run("sha256sum", "--check", "SHA256SUMS", cwd=directory)
    assert_holds_the_manual(directory)
    assert_serves_a_list(start_server, directory / "libredis_hot.so", directory / "redis-hot")
    assert_holds_the_programs_help(directory / "share")


def test_the_deb_works(deb, tmp_path, start_server):
    run("dpkg-deb", "--extract", deb, tmp_path)
    assert_holds_the_manual(tmp_path / "usr/share/doc/redis-hot")
    library = tmp_path / "usr/lib/redis/modules/libredis_hot.so"
    assert_serves_a_list(start_server, library, tmp_path / "usr/bin/redis-hot")
    assert_holds_the_programs_help(tmp_path / "usr/share")


def test_both_name_the_newest_glibc_that_they_call(tarball, deb):
    versions = re.findall(r"@GLIBC_([\d.]+)", run("nm", "--dynamic", MODULE, PROGRAM))
    glibc = max(versions, key=lambda version: tuple(map(int, version.split("."))))
    assert tarball.name.endswith(f"-glibc{glibc}.tar.gz")
    assert f"libc6 (>= {glibc})" in run("dpkg-deb", "--field", deb, "Depends")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--platform"], "Usage:"),
        (["--platform", "riscv64-musl"], "Usage:"),
        (["--all"], "Usage:"),
        (["one", "two"], "Usage:"),
        (["--native", "--platform", "x86_64-musl"], "--platform can't be used with --native"),
    ],
)
def test_bad_arguments_are_refused(arguments, complaint, tmp_path):
    done = subprocess.run(
        [SCRIPT, *arguments], cwd=tmp_path, env=with_nothing_built(), capture_output=True, text=True
    )
    assert done.returncode == 1
    assert complaint in done.stderr


def test_the_program_adds_no_crate_to_the_module():
    def crates(*packages):
        tree = ["cargo", "tree", "--locked", "--edges", "normal,no-proc-macro", "--no-dedupe"]
        trees = run(*tree, "--prefix", "none", *packages, cwd=ROOT)
        return set(trees.split("\n\n")[0].splitlines())

    alone = crates("--package", "redis-hot")
    assert crates("--workspace") == alone
    assert not {"clap", "csv", "redis"} & {line.split()[0] for line in alone}

"""Each platform's package, in a real server for that platform. It runs on x86-64 only."""

import json
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from build_tools import run
from machines import MACHINES
from packaging_tools import SCRIPT, VERSION, needed_libraries, with_nothing_built
from redis_servers import HOST, PROGRAM, ROOT, free_port

# The first test waits for all the builds.
pytestmark = pytest.mark.timeout(1800)

DEBS = {"x86_64-glibc2.17": "amd64", "aarch64-glibc2.17": "arm64"}
FIXTURES = sorted((ROOT / "tests/fixtures").iterdir())
MARCH_2024 = 1_710_417_600_000
# Large factors keep rounding from hiding a score's last bits.
WINDOWS = {
    "logs": {"kind": "total", "score": "1e20 * (ln(view + 1) * log10(tip + 2) + sqrt(view))"},
    "power": {"kind": "total", "score": "1e20 * tip / (view + 2) ** 1.8"},
    "best": {"kind": "total", "score": "1e20 * wilson(like, view)"},
    "today": {"kind": "calendar", "period": "day"},
    "recent": {"kind": "sliding", "length": "24h", "step": "1h"},
    "decay": {"kind": "decay", "half_life": "7h"},
    "rising": {"kind": "rising", "length": "6h", "baseline": "42h", "step": "6h"},
}
DEFINITION = {
    "clock": "event",
    "timezone": "Europe/Lisbon",
    "signals": {
        "view": {"kind": "count", "dedup": "day", "weight": 0.3},
        "tip": {"kind": "count", "dedup": "none", "decimals": 3, "weight": 1e9},
        "like": {"kind": "toggle", "weight": 0.7},
    },
    "windows": WINDOWS,
    "default_window": "logs",
}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run(SCRIPT, directory, env=with_nothing_built())
    return directory


@pytest.fixture(scope="module", params=MACHINES)
def system(request):
    return request.param


@pytest.fixture(scope="module")
def unpacked(dist, system, tmp_path_factory):
    name, directory = f"redis-hot-{VERSION}-linux-{system}", tmp_path_factory.mktemp("unpacked")
    run("tar", "-xzf", dist / f"{name}.tar.gz", cwd=directory)
    return directory / name


@pytest.fixture(scope="module")
def machine(system, tmp_path_factory):
    return MACHINES[system](tmp_path_factory.mktemp(system))


@pytest.fixture(scope="module")
def its_server(machine, tmp_path_factory):
    return machine.launcher(machine.server, tmp_path_factory.mktemp("launcher"))


@pytest.fixture(scope="module")
def its_program(machine, unpacked, tmp_path_factory):
    return machine.launcher(unpacked / "redis-hot", tmp_path_factory.mktemp("launcher"))


@pytest.fixture
def start_there(start_server, its_server, unpacked):
    def start(*options, **settings):
        library = unpacked / "libredis_hot.so"
        with mock.patch("redis_servers.MODULE", library):
            return start_server(*options, program=[its_server], **settings)

    return start


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Four days of events, with items that are not ASCII, where C's char differs in sign."""
    dice, lines = random.Random(1), ["time,signal,item,actor,value"]
    for time in range(MARCH_2024, MARCH_2024 + 4 * 86_400_000, 17_001):
        signal = dice.choice(["view", "view", "view", "tip", "like", "unlike"])
        item = f"{dice.choice('aé茶')}{int(100 * dice.random() ** 2)}"
        value = dice.randint(1, 99_999) / 1000 if signal == "tip" else ""
        lines.append(f"{time},{signal},{item},{dice.randrange(300)},{value}")
    path = tmp_path_factory.mktemp("log") / "events.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_the_checksums_cover_every_file(dist):
    files = [f"redis-hot-{VERSION}-linux-{system}.tar.gz" for system in MACHINES]
    files += [f"redis-hot_{VERSION}_{architecture}.deb" for architecture in DEBS.values()]
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    assert sorted(checked.splitlines()) == sorted(f"{file}: OK" for file in files)
    assert {path.name for path in dist.iterdir()} == {*files, "SHA256SUMS"}


def test_platforms_can_be_chosen(dist, tmp_path):
    chosen = ("--platform", "aarch64-musl") * 2
    run(SCRIPT, *chosen, tmp_path, env=with_nothing_built())
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=tmp_path)
    assert checked == f"redis-hot-{VERSION}-linux-aarch64-musl.tar.gz: OK\n"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("name", "architecture"), DEBS.items())
def test_a_deb_holds_what_its_tarball_does(dist, name, architecture, tmp_path):
    deb = dist / f"redis-hot_{VERSION}_{architecture}.deb"
    fields = run("dpkg-deb", "--field", deb, "Architecture", "Depends")
    assert fields == f"Architecture: {architecture}\nDepends: libc6 (>= 2.17)\n"
    run("dpkg-deb", "--extract", deb, tmp_path)
    tarball = dist / f"redis-hot-{VERSION}-linux-{name}.tar.gz"
    run("tar", "-xzf", tarball, "--strip-components=1", cwd=tmp_path)
    for file in (
        tmp_path / "usr/lib/redis/modules/libredis_hot.so",
        tmp_path / "usr/bin/redis-hot",
    ):
        assert file.read_bytes() == (tmp_path / file.name).read_bytes()


@pytest.mark.parametrize("file", ["libredis_hot.so", "redis-hot"])
def test_it_needs_only_the_c_library_that_it_names(system, unpacked, file):
    needed = needed_libraries(unpacked / file)
    if system.endswith("musl"):
        assert needed == {"libredis_hot.so": {"libc.so"}, "redis-hot": set()}[file]
        return
    assert {name.split(".")[0] for name in needed} <= {
        *("libc", "libm", "libdl", "libpthread", "ld-linux-x86-64", "ld-linux-aarch64")
    }
    # A function that glibc 2.17 lacks would be here with no version.
    symbols = run("nm", "--dynamic", "--undefined-only", unpacked / file)
    required = re.findall(r" U (\S+)", symbols)
    assert required
    assert [one for one in required if not re.search(r"@GLIBC_2\.(\d|1[0-7])(\.|$)", one)] == []


def test_the_library_keeps_its_function_names(unpacked):
    assert "redis_hot" in run("nm", "--defined-only", unpacked / "libredis_hot.so")


def test_its_segments_suit_the_processors_largest_pages(system, unpacked):
    # RHEL 8 has 64 KiB pages on aarch64.
    page_bits = 16 if system.startswith("aarch64") else 12
    headers = run("objdump", "-p", unpacked / "libredis_hot.so", unpacked / "redis-hot")
    assert min(map(int, re.findall(r"LOAD .* align 2\*\*(\d+)", headers))) >= page_bits


def test_the_fixtures_answer_and_a_panic_is_caught(its_server, unpacked):
    there = {"REDIS_SERVER": str(its_server), "HOT_MODULE": str(unpacked / "libredis_hot.so")}
    tests = ("cargo", "test", "--locked", "--test", "server", "--", "fixtures::", "panics::")
    report = run(*tests, cwd=ROOT, env=os.environ | there)
    assert re.search(r"^test host::fixtures::.* ok$", report, re.MULTILINE)
    assert re.search(r"^test host::panics::.* ok$", report, re.MULTILINE)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)
def test_a_fixture_has_the_digest_that_it_has_here(
    fixture, start_server, start_there, clock, tmp_path
):
    clock.stop_at(int(re.search(r"CLOCK (\d+)", (fixture / "answers.txt").read_text())[1]))
    shutil.copy(fixture / "dump.rdb", tmp_path)
    options = ("--dir", tmp_path, "--jemalloc-bg-thread", "no")

    here, there = (
        start(*options, environment=clock.environment) for start in (start_server, start_there)
    )
    assert there.call("TYPE", "shop") == "hot-board"
    assert digest(there) == digest(here)


def test_a_replayed_log_gives_the_digest_and_scores_that_it_does_here(
    server, start_there, its_program, log
):
    there = start_there()
    for one, program in ((server, PROGRAM), (there, its_program)):
        one.call("HOT.DEFINE", "shop", json.dumps(DEFINITION))
        run(program, "--url", one.url, "replay", "shop", log)
    for window in WINDOWS:
        top = ("HOT.TOP", "shop", 1000, "WINDOW", window, "JSON")
        assert len(json.loads(server.call(*top))) > 20
        assert there.call(*top) == server.call(*top)
    assert digest(there) == digest(server)


def test_the_program_speaks_tls(start_server, its_program, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=server"),
        *("-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:false"),
        *("-config", os.devnull, "-keyout", key, "-out", certificate),
    )
    port = free_port()
    server = start_server(
        *("--tls-port", str(port), "--tls-auth-clients", "no"),
        *("--tls-cert-file", certificate, "--tls-key-file", key),
    )
    server.call("HOT.VIEW", "products", "kettle", "ann")
    connection = ("--url", f"rediss://{HOST}:{port}", "--cacert", certificate)
    assert " kettle " in run(its_program, *connection, "top", "products")


def test_the_program_writes_behind_with_its_own_sqlite(server, its_program, tmp_path):
    server.call("HOT.DEFINE", "shop", json.dumps(DEFINITION | {"drain": True}))
    for _ in range(2):
        server.call("HOT.ADD", "shop", "tip", "é", "", "VALUE", "0.105")
        database = ("--database", f"sqlite:{tmp_path}/shop.db")
        run(its_program, "--url", server.url, "sync", "shop", "--once", *database)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as tables:
        rows = tables.execute("SELECT item, total FROM hot_counts").fetchall()
    assert rows == [("é".encode(), "0.210")]


def digest(server):
    return run("redis-cli", "-u", server.url, "DEBUG", "DIGEST")

"""The starter's own JUnit tests, and the least that it can run with, on each Spring Boot."""

import subprocess
import time
from xml.etree import ElementTree

import pytest

from build_tools import run
from jvm import BOOTS, NEWEST, OLDEST, java
from topologies import start_sentinel

DAY = 86_400_000
JUNIT = "org.junit.platform.console.ConsoleLauncher"
OPTIONAL = (
    "jackson|jdbc|Hikari|actuator|health|micrometer-(core|jakarta)|metrics|web|tomcat|servlet"
)


def todays_noon():
    """A default board's list is that of the day in UTC, so it would empty at midnight."""
    return int(time.time() * 1000) // DAY * DAY + DAY // 2


def run_junit(launcher, reports, *selection):
    """A failure's first line names the failed tests, since a log may keep no more than that."""
    options = "--disable-banner", "--disable-ansi-colors", "--fail-if-no-tests"
    command = [*launcher, "execute", *options, f"--reports-dir={reports}", *selection]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        failed = [
            f"{case.get('classname').rpartition('.')[2]}.{case.get('name')}"
            for report in reports.glob("TEST-*.xml")
            for case in ElementTree.parse(report).iter("testcase")
            if case.find("failure") is not None or case.find("error") is not None
        ]
        names = ", ".join(failed) or f"JUnit named no test, and exited with {done.returncode}"
        # The applications' long log comes first, so that the end has JUnit's own account too.
        pytest.fail(f"{names}\n{done.stderr}{done.stdout}", pytrace=False)


@pytest.mark.parametrize("boot", [NEWEST, *BOOTS])
def test_the_starter(boot, server, replica, start_server, tmp_path):
    # On a busy machine, a pause of the primary must not start a failover.
    sentinel = start_sentinel(start_server, server, tmp_path, down_after_ms=3_600_000)
    noon = todays_noon()
    server.set_wall_clock(noon)
    replica.set_wall_clock(noon)
    ports = {
        "port": server.port,
        "replicaPort": replica.port,
        "sentinelPort": sentinel.port,
        "portWithoutModule": start_server(load_module=False).port,
    }
    launcher = java(JUNIT, boot, properties=ports)
    run_junit(launcher, tmp_path / "reports", "--select-package=io.redishot.tests")


@pytest.mark.parametrize("boot", [NEWEST, OLDEST])
def test_the_timeouts_of_a_second_server_on_jedis(boot, tmp_path):
    launcher = java(JUNIT, boot, without="lettuce")
    run_junit(launcher, tmp_path, "--select-class=io.redishot.tests.TimeoutsTest")


def test_a_failure_names_the_junit_tests_in_its_first_line(start_server, tmp_path):
    # Of these two tests, only the first needs the module.
    port = start_server(load_module=False).port
    launcher = java(JUNIT, properties={"port": port, "portWithoutModule": port})
    methods = "dataIsWrittenAndReadByTheApplicationsMapper", "plainValuesComeBackAsTheyWere"
    selection = (f"--select-method=io.redishot.tests.JsonTest#{it}" for it in methods)
    with pytest.raises(pytest.fail.Exception) as failure:
        run_junit(launcher, tmp_path / "reports", *selection)
    assert str(failure.value).splitlines()[0] == f"JsonTest.{methods[0]}()"


@pytest.mark.parametrize("boot", [NEWEST, OLDEST])
@pytest.mark.parametrize("missing", ["lettuce", "jedis"])
def test_it_needs_only_one_redis_library_and_no_jackson(boot, missing, server):
    server.set_wall_clock(todays_noon())
    server.call("ACL", "SETUSER", "shop", "on", ">p@ss", "~*", "+@all")
    url = server.url.replace("//", "//shop:p%40ss@") + "/2"
    bare = java("io.redishot.tests.Applications$Bare", boot, without=f"{OPTIONAL}|{missing}")
    settings = {
        "spring.main.banner-mode": "off",
        "spring.data.redis.url": server.url,
        "spring.data.redis.timeout": "60s",
        "redis-hot.url": url,
        "redis-hot.boards.shop.shards": 2,
        "redis-hot.boards.shop.definition.fields.price": "number",
    }
    lines = run(*bare, *(f"--{name}={value}" for name, value in settings.items())).splitlines()
    assert lines[:2] == ["39", "[kettle]"]
    assert "add Jackson 2 or 3" in lines[2]
    assert list(server.call("INFO", "keyspace")) == ["db2"]

"""The starter's own JUnit tests, and the least that it can run with, on each Spring Boot."""

import pytest

from build_tools import run
from jvm import BOOTS, NEWEST, OLDEST, java

OPTIONAL = (
    "jackson|jdbc|Hikari|actuator|health|micrometer-(core|jakarta)|metrics|web|tomcat|servlet"
)


@pytest.mark.parametrize("boot", [NEWEST, *BOOTS])
def test_the_starter(boot, server, replica, sentinel, start_server):
    ports = {
        "port": server.port,
        "replicaPort": replica.port,
        "sentinelPort": sentinel.port,
        "portWithoutModule": start_server(load_module=False).port,
    }
    junit = java("org.junit.platform.console.ConsoleLauncher", boot, properties=ports)
    options = "--disable-banner", "--disable-ansi-colors", "--fail-if-no-tests"
    run(*junit, "execute", *options, "--select-package", "io.redishot.tests")


@pytest.mark.parametrize("boot", [NEWEST, OLDEST])
@pytest.mark.parametrize("missing", ["lettuce", "jedis"])
def test_it_needs_only_one_redis_library_and_no_jackson(boot, missing, server):
    server.call("ACL", "SETUSER", "shop", "on", ">p@ss", "~*", "+@all")
    url = server.url.replace("//", "//shop:p%40ss@") + "/2"
    bare = java("io.redishot.tests.Applications$Bare", boot, without=f"{OPTIONAL}|{missing}")
    settings = {
        "spring.main.banner-mode": "off",
        "spring.data.redis.url": server.url,
        "redis-hot.url": url,
        "redis-hot.boards.shop.shards": 2,
        "redis-hot.boards.shop.definition.fields.price": "number",
    }
    lines = run(*bare, *(f"--{name}={value}" for name, value in settings.items())).splitlines()
    assert lines[:2] == ["39", "[kettle]"]
    assert "add Jackson 2 or 3" in lines[2]
    assert list(server.call("INFO", "keyspace")) == ["db2"]

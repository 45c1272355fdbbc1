"""The Java client as Maven packages, its starter, and the Spring shop."""

import json
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from build_tools import run
from redis_servers import HOST, ROOT, free_port, wait_until

PACKAGE = ROOT / "clients/java"
MAVEN = ("mvn", "--batch-mode", "--quiet")
CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"
# Two processes must not install the packages at once.
ONE_PROCESS = pytest.mark.xdist_group("maven")
LIBRARIES = {
    "Lettuce": ("io.lettuce", "lettuce-core", "6.8.1.RELEASE"),
    "Jedis": ("redis.clients", "jedis", "7.5.0"),
}
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId><artifactId>example</artifactId><version>1</version>
  <dependencies>
    {}
    <dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>
  </dependencies>
</project>"""
PROGRAM = """
import static io.redishot.Options.*;
import io.redishot.*;
import io.redishot.{}.*;
import java.util.*;

class Example {{
  public static void main(String[] arguments) {{
    String url = arguments[0];
    {}
  }}
}}"""


@pytest.fixture(scope="module")
def installed():
    run(*MAVEN, "--activate-profiles=release", "--projects=!tests", "install", cwd=PACKAGE)


@pytest.mark.release
@ONE_PROCESS
@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("name", LIBRARIES)
def test_the_package_runs_the_readmes_example_beside_one_library(name, server, tmp_path):
    readme = (PACKAGE / "README.md").read_text()
    [dependency] = re.findall(r"```xml\n(.*?)```", readme, re.S)
    *connections, calls = re.findall(r"```java\n(.*?)```", readme, re.S)
    [example] = (it + calls for it in connections if f"{name}Transport" in it)
    [output] = re.findall(r"```text\n(.*?)```", readme, re.S)

    (tmp_path / "pom.xml").write_text(POM.format(dependency, *LIBRARIES[name]))
    run(*MAVEN, CLASSPATH, "-Dmdep.outputFile=jars", cwd=tmp_path)
    jars = (tmp_path / "jars").read_text()
    assert [one for one in LIBRARIES if LIBRARIES[one][1] in jars] == [name]
    [ours] = (Path(jar) for jar in jars.split(":") if "redishot" in jar)
    for kind in ("sources", "javadoc"):
        assert ours.with_name(f"{ours.stem}-{kind}.jar").exists()

    (tmp_path / "Example.java").write_text(PROGRAM.format(name.lower(), example))
    assert run("java", "-cp", jars, "Example.java", server.url, cwd=tmp_path) == output


def test_the_starter(server, start_server):
    ports = f"-Dport={server.port}", f"-DportWithoutModule={start_server(load_module=False).port}"
    run("java", *ports, f"@{PACKAGE}/target/junit.args")


@pytest.fixture
def shop(installed, server, tmp_path):
    """Sends a request to the Spring shop, which is built outside the checkout."""
    source, port = tmp_path / "shop", free_port()
    shutil.copytree(ROOT / "examples/spring-shop", source, ignore=shutil.ignore_patterns("target"))
    run(*MAVEN, "verify", cwd=source)
    [jar] = source.glob("target/*.jar")
    settings = f"--server.port={port}", f"--spring.data.redis.url={server.url}"

    def request(method, path, **headers):
        sent = urllib.request.Request(f"http://{HOST}:{port}{path}", None, headers, method=method)
        with urllib.request.urlopen(sent, timeout=60) as response:
            return json.load(response)

    def is_up():
        assert application.poll() is None
        try:
            return request("GET", "/actuator/health")
        except urllib.error.URLError:
            return None

    with subprocess.Popen(["java", "-jar", jar, *settings]) as application:
        try:
            wait_until(is_up, "the shop", seconds=180)
            yield request
        finally:
            application.kill()


@pytest.mark.release
@ONE_PROCESS
def test_the_shop_shows_todays_top_five_with_the_viewers_flags(shop, server):
    assert "Europe/Lisbon" in str(server.call("HOT.INFO", "products"))
    for number in range(6):
        assert shop("POST", f"/products/mug{number}/views", visitor="bob") == {"counted": True}
    assert shop("POST", "/products/mug5/views", visitor="bob") == {"counted": False}
    assert shop("PUT", "/products/mug5/like", visitor="ann") == {"counted": True}
    assert shop("POST", "/products/mug4/views", visitor="ann") == {"counted": True}

    for_ann = shop("GET", "/products/hot", visitor="ann")
    assert [row["id"] for row in for_ann] == ["mug5", "mug4", "mug0", "mug1", "mug2"]
    assert for_ann[:2] == [
        {"id": "mug5", "score": 1.0, "viewed": False, "liked": True},
        {"id": "mug4", "score": 0.6, "viewed": True, "liked": False},
    ]
    assert shop("DELETE", "/products/mug5/like", visitor="ann") == {"counted": True}
    first = shop("GET", "/products/hot")[0]
    assert first == {"id": "mug4", "score": 0.6, "viewed": False, "liked": False}
    health = shop("GET", "/actuator/health")["components"]["redisHot"]
    assert (health["status"], health["details"]["products"]["items"]) == ("UP", 6)

"""The Java client as Maven packages, its starter, the Spring shop and the manual's applications."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import pytest

from build_tools import run
from jvm import BOOTS, MAVEN, NEWEST, OLDEST, PACKAGE, QUICK_START
from manual.manual_pages import DOCS, fences
from redis_servers import HOST, ROOT, free_port, wait_until
from sync.databases import PASSWORD, MariaDb, Postgres
from topologies import waiting

CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"
# Two processes must not install the packages at once.
ONE_PROCESS = pytest.mark.xdist_group("maven")
LIBRARIES = {
    "Lettuce": ("io.lettuce", "lettuce-core", "6.3.2.RELEASE"),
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
def installed(tmp_path_factory):
    """Built from a copy, so that no driver's classes change under it."""
    copy = tmp_path_factory.mktemp("install")
    for folder in ["clients/java", "cli/src/tables"]:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("target"))
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, copy)
    published = "--projects=!tests,!test-libraries"
    run(*MAVEN, "--activate-profiles=release", published, "install", cwd=copy / "clients/java")


@pytest.mark.release
@ONE_PROCESS
@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("name", LIBRARIES)
def test_the_package_runs_the_readmes_example_beside_one_library(name, server, tmp_path):
    sections = (PACKAGE / "README.md").read_text().split("\n## ")
    [readme] = (it for it in sections if it.startswith("Without Spring\n"))
    [dependency] = re.findall(r"```xml\n(.*?)```", readme, re.S)
    *connections, calls = re.findall(r"```java\n(.*?)```", readme, re.S)
    [example] = (it + calls for it in connections if f"{name}Transport" in it)
    [output] = re.findall(r"```text\n(.*?)```", readme, re.S)

    (tmp_path / "pom.xml").write_text(POM.format(dependency, *LIBRARIES[name]))
    run(*MAVEN, CLASSPATH, "-Dmdep.outputFile=jars", cwd=tmp_path)
    jars = (tmp_path / "jars").read_text()
    assert [one for one in LIBRARIES if LIBRARIES[one][1] in jars] == [name]
    assert "jackson" not in jars
    [ours] = (Path(jar) for jar in jars.split(":") if "redishot" in jar)
    for kind in ("sources", "javadoc"):
        assert ours.with_name(f"{ours.stem}-{kind}.jar").exists()

    (tmp_path / "Example.java").write_text(PROGRAM.format(name.lower(), example))
    assert run("java", "-cp", jars, "Example.java", server.url, cwd=tmp_path) == output


@pytest.fixture
def mariadb():
    database = MariaDb()
    yield database
    database.remove()


@pytest.fixture
def postgres():
    database = Postgres()
    yield database
    database.remove()


class Application:
    def __init__(self, port, process):
        self.port, self.process = port, process

    def open(self, method, path, **headers):
        sent = urllib.request.Request(
            f"http://{HOST}:{self.port}{path}", None, headers, method=method
        )
        return urllib.request.urlopen(sent, timeout=60)

    def __call__(self, method, path, **headers):
        with self.open(method, path, **headers) as response:
            return json.load(response)

    def curl(self, command):
        """The reply to a line of the manual."""
        *options, url = shlex.split(command)[1:]
        given = dict(zip(options[::2], options[1::2], strict=True))
        method = given.pop("-X", "GET")
        headers = dict([given.pop("-H").split(": ")] if given else [])
        assert not given
        return self(method, url.removeprefix("localhost:8080"), **headers)

    def listens(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def is_up(self):
        assert self.process.poll() is None
        with contextlib.suppress(urllib.error.URLError):
            return self("GET", "/actuator/health")


@pytest.fixture(params=[OLDEST, NEWEST])
def shop(request, installed, server, mariadb, tmp_path):
    """The Spring shop, built outside the checkout on that Spring Boot."""
    source, port = tmp_path / "shop", free_port()
    shutil.copytree(ROOT / "examples/spring-shop", source, ignore=shutil.ignore_patterns("target"))
    if version := BOOTS.get(request.param):
        pom = source / "pom.xml"
        pom.write_text(re.sub("<version>[^<]+", f"<version>{version}", pom.read_text(), count=1))
    run(*MAVEN, "package", cwd=source)
    [jar] = source.glob("target/*.jar")
    assert any(f"/spring-boot-{version or '4.'}" in it for it in zipfile.ZipFile(jar).namelist())
    settings = {
        "server.port": port,
        # Far longer than the test waits for the shop to stop.
        "server.shutdown": "graceful",
        "spring.lifecycle.timeout-per-shutdown-phase": "10m",
        "spring.data.redis.url": server.url,
        "spring.datasource.url": f"jdbc:mariadb://{HOST}:{mariadb.port}/shop",
        "spring.datasource.username": "hot",
        "spring.datasource.password": PASSWORD,
    }
    arguments = (f"--{name}={value}" for name, value in settings.items())
    with subprocess.Popen(["java", *QUICK_START, "-jar", jar, *arguments]) as application:
        try:
            started = Application(port, application)
            wait_until(started.is_up, "the shop", seconds=180)
            yield started
        finally:
            application.kill()


def wait_for_event(response, items):
    events = (json.loads(line[5:]) for line in response if line.startswith(b"data:"))
    assert any([row["item"] for row in event] == items for event in events)


@pytest.mark.release
@ONE_PROCESS
def test_the_shop_shows_lists_streams_them_and_writes_behind(shop, server):
    assert "Europe/Lisbon" in str(server.call("HOT.INFO", "products"))
    browsers = [shop.open("GET", "/products/hot/live") for _ in range(20)]
    assert browsers[0].headers["Content-Type"].startswith("text/event-stream")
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

    odd = "찻잔\n\ndata:1"
    server.call("HOT.ADD", "products", "view", odd, "ann", "VALUE", 9)
    for browser in browsers:
        wait_for_event(browser, [odd, "mug4", "mug0", "mug1", "mug2"])
    assert len(wait_until(lambda: waiting(server), "the watch to wait")) == 1
    shop("PUT", "/products/mug4/like", visitor="ann")
    wait_until(lambda: shop("GET", "/products/mug4/totals") == {"views": 2, "likes": 1}, "the rows")
    assert shop("GET", "/products/mug5/totals") == {"views": 1, "likes": 0}

    # The heartbeat shows that they have gone, although the list is quiet.
    for browser in browsers:
        browser.close()
    wait_until(
        lambda: "cmd': 'hot.btop" not in str(server.client().client_list()).lower(), "no watch"
    )
    with shop.open("GET", "/products/hot/live"):
        shop.process.terminate()
        shop.process.wait(60)


RECIPE = DOCS / "guides/recipes/restaurants.md"
RECIPE_FILES = {fence.file: fence.text for fence in fences(RECIPE) if fence.file}
SHOP_MAIN = """package com.example.shop;

@org.springframework.boot.autoconfigure.SpringBootApplication
public class Main {
  public static void main(String[] arguments) {
    org.springframework.boot.SpringApplication.run(Main.class, arguments);
  }
}"""


def blocks(page, language):
    return [fence.text for fence in fences(page) if fence.language == language]


def write_project(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


@contextlib.contextmanager
def spring_boot_run(directory, server, database_url):
    """Only the addresses and the database's account differ from the manual's."""
    port = free_port()
    settings = {
        "SERVER_ADDRESS": HOST,
        "SERVER_PORT": str(port),
        "SPRING_DATA_REDIS_URL": server.url,
        "SPRING_DATASOURCE_URL": database_url,
        "SPRING_DATASOURCE_USERNAME": "hot",
        "SPRING_DATASOURCE_PASSWORD": PASSWORD,
    }
    # Maven starts the application as a process of its own, so both are killed as a group.
    with subprocess.Popen(
        [*MAVEN, "spring-boot:run"],
        cwd=directory,
        env=os.environ | settings,
        start_new_session=True,
    ) as maven:
        try:
            application = Application(port, maven)
            wait_until(application.listens, "the application", seconds=180)
            yield application
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(maven.pid, signal.SIGKILL)


def has_rows(database, query, number):
    """The starter creates the tables after it begins to listen."""
    tables = "SELECT 1 FROM information_schema.tables WHERE table_name = 'hot_cursors'"
    return database.query(tables) and len(database.query(query)) == number


@pytest.mark.release
@ONE_PROCESS
@pytest.mark.usefixtures("installed")
def test_the_restaurant_recipe_runs_as_printed(server, postgres, tmp_path):
    assert "<version>3." in RECIPE_FILES["pom.xml"].partition("</parent>")[0]
    places = [
        "pom.xml",
        "src/main/resources/guide.json",
        "src/main/resources/application.yaml",
        "src/main/java/com/example/guide/GuideApplication.java",
    ]
    assert all(f"`{place}`" in RECIPE.read_text() for place in places)
    project = tmp_path / "guide"
    write_project(project, {place: RECIPE_FILES[Path(place).name] for place in places})
    [session] = (it.splitlines() for it in blocks(RECIPE, "sh") if it.startswith("curl"))
    replies = [json.loads(line.removeprefix("# ")) for line in session[1::2]]
    calls = list(zip(session[::2], replies, strict=True))
    [query] = blocks(RECIPE, "sql")
    rows = [tuple(map(str.strip, it.split("|"))) for it in re.findall("^-- (.*)", query, re.M)]
    url = f"jdbc:postgresql://{HOST}:{postgres.port}/{postgres.name}"

    with spring_boot_run(project, server, url) as guide:
        for command, reply in calls:
            assert guide.curl(command) == reply, command
        wait_until(lambda: has_rows(postgres, query, len(rows)), "the states")
        assert postgres.query(query) == [(*it, float(n) if n else None) for *it, n in rows]
        wait_until(lambda: guide("GET", "/places/cafe/views") == 1, "the view")

    # A restart of the application keeps the lists, and writes nothing twice.
    with spring_boot_run(project, server, url) as guide:
        for command, reply in calls:
            assert guide.curl(command) == (False if reply is True else reply), command
        assert guide("POST", "/places/cafe/views", visitor="m:2")
        assert guide("DELETE", "/places/cafe/favourite", visitor="m:1")
        wait_until(lambda: has_rows(postgres, query, len(rows) - 1), "the undo")
        assert postgres.contents("guide") == (
            {("view", b"cafe"): 2},
            {("rating", b"cafe", b"m:1"): 5, ("rating", b"cafe", b"m:2"): 4},
        )


@pytest.mark.release
@ONE_PROCESS
@pytest.mark.usefixtures("installed")
def test_the_readmes_spring_boot_steps_run_as_printed(server, mariadb, tmp_path):
    readme = PACKAGE / "README.md"
    parent = RECIPE_FILES["pom.xml"].partition("<dependencies>")[0]
    settings, last_board = blocks(readme, "yaml")
    project = tmp_path / "shop"
    files = {
        "pom.xml": f"{parent}<dependencies>{blocks(readme, 'xml')[0]}</dependencies></project>",
        "src/main/resources/shop.json": blocks(readme, "json")[0],
        "src/main/resources/application.yaml": settings.partition("redis-hot:")[0] + last_board,
        "src/main/java/com/example/shop/ProductController.java": blocks(readme, "java")[0],
        "src/main/java/com/example/shop/Main.java": SHOP_MAIN,
    }
    write_project(project, files)
    [session] = (it.splitlines() for it in blocks(readme, "sh") if it.startswith("curl"))
    [printed] = re.findall("The last command prints `(.*?)`", readme.read_text())
    [query] = blocks(readme, "sql")

    with spring_boot_run(project, server, f"jdbc:mariadb://{HOST}:{mariadb.port}/shop") as shop:
        assert [shop.curl(command) for command in session] == [True, True, json.loads(printed)]
        wait_until(lambda: has_rows(mariadb, query, 2), "the rows")
        assert sorted(mariadb.query(query)) == [("like", "kettle", 1), ("view", "kettle", 1)]

"""The starter and `redis-hot sync`, on the same tables."""

import os
import random
import subprocess

import pytest

from build_tools import run
from jvm import NEWEST, OLDEST, java
from redis_servers import HOST, PROGRAM, ROOT, wait_until
from sync.boards import contents, define, wait_until_drained, write_at_random
from sync.databases import PASSWORD, MariaDb, Postgres, Sqlite

# By the name of the JDBC driver.
KINDS = {"postgresql": Postgres, "mariadb": MariaDb, "mysql": MariaDb, "sqlite": Sqlite}


@pytest.fixture
def database(driver):
    started = KINDS[driver]()
    yield started
    started.remove()


@pytest.fixture
def start_application(boot, driver, database, server, tmp_path):
    place = database.file if driver == "sqlite" else f"//{HOST}:{database.port}/{database.name}"
    settings = {
        "spring.main.web-application-type": "none",
        "spring.data.redis.url": server.url,
        "spring.datasource.url": f"jdbc:{driver}:{place}",
        "spring.datasource.username": "hot",
        "spring.datasource.password": PASSWORD,
        # MariaDB's driver logs even an error that is caught, and older releases warn of it.
        "logging.level.org.mariadb.jdbc.message.server.ErrorPacket": "debug",
        "redis-hot.define-on-startup": "false",
        "redis-hot.boards.shop.write-behind": "tables",
        "redis-hot.write-behind.interval": "20ms",
    }
    started = []

    def start(more=()):
        log = tmp_path / f"application-{len(started)}.log"
        arguments = (f"--{name}={value}" for name, value in (settings | dict(more)).items())
        with log.open("wb") as output:
            command = [*java("io.redishot.tests.Applications$Idle", boot), *arguments]
            started.append(process := subprocess.Popen(command, stdout=output, stderr=output))
        wait_until(lambda: "started\n" in log.read_text() or process.poll(), "the application", 180)
        assert process.poll() is None, log.read_text()
        assert "doesn't exist" not in log.read_text()
        assert ("EntityManagerFactory" in log.read_text()) == ("jpa" in boot)
        return process

    yield start
    for index, process in enumerate(started):
        process.kill()
        process.wait()
        print((tmp_path / f"application-{index}.log").read_text()[-5000:])


@pytest.mark.parametrize(
    ("boot", "driver"),
    [
        *((NEWEST, it) for it in ("postgresql", "mariadb", "sqlite")),
        *((OLDEST, it) for it in ("postgresql", "mysql")),
        (f"{OLDEST}+jpa", "mariadb"),
    ],
)
def test_the_two_take_turns_and_run_at_once(start_application, server, database):
    rng, client = random.Random(7), server.client()
    environment = {
        "PATH": os.environ["PATH"],
        "REDIS_URL": server.url,
        "DATABASE_URL": database.url,
    }

    def write_and_compare(drain=lambda: None):
        write_at_random(client, rng, "shop", 600)
        drain()
        wait_until_drained(client, "shop")
        assert database.contents("shop") == contents(client, "shop")

    def sync():
        run(PROGRAM, "sync", "--once", "--batch-rows", "20", "shop", env=environment)

    # The starter makes the tables. Its first batch takes several statements for each.
    define(client, "shop")
    pairs = [word for item in range(1200) for word in (item, "ann")]
    client.execute_command("HOT.MADD", "shop", "like", 1200, *pairs)
    application = start_application({"redis-hot.write-behind.batch-rows": 5000})
    write_and_compare()
    application.terminate()
    application.wait(60)
    write_and_compare(sync)

    # Redis comes back with rows that both have applied.
    write_at_random(client, rng, "shop", 600)
    server.call("SAVE")
    pace = {"redis-hot.write-behind.batch-rows": 7, "spring.datasource.hikari.auto-commit": "false"}
    start_application(pace)
    write = [PROGRAM, "sync", "--interval", "0.02", "--batch-rows", "5", "shop"]
    with subprocess.Popen(write, env=environment) as beside:
        try:
            wait_until_drained(client, "shop")
            server.stop()
            server.start()
            write_and_compare()
        finally:
            beside.terminate()
    assert beside.returncode == 0
    write_and_compare()

    # What the starter wrote of imports is enough for the program to rebuild the board.
    before = contents(client, "shop")
    server.call("DEL", "shop")
    define(client, "shop")
    run(PROGRAM, "rebuild", "shop", env=environment)
    assert contents(client, "shop") == before


@pytest.mark.release
@pytest.mark.parametrize(("boot", "driver"), [(NEWEST, "postgresql")])
def test_it_takes_over_from_a_released_worker_and_outlasts_a_crash(
    start_application, server, database
):
    client = server.client()
    define(client, "shop")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 100)
    # That worker had applied this batch, and stopped before it acknowledged it.
    batch = server.call("HOT.DRAIN", "shop")[1]
    database.query((ROOT / "tests/sync/released/schema-2.0.0.sql").read_text())
    database.query("INSERT INTO hot_batches VALUES ('shop', %s, 1)", batch)
    database.query(
        "INSERT INTO hot_counts VALUES ('shop', 'view', 'mug', 100), ('shop', 'like', 'mug', -1)"
    )

    start_application()
    wait_until_drained(client, "shop")
    database.crash()
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 3)
    database.start()
    wait_until_drained(client, "shop")
    assert database.counts("shop") == {("view", b"mug"): (103, 0)}

import os
import subprocess

import pytest

from databases import MariaDb, Postgres, Sqlite
from redis_servers import PROGRAM, wait_until

KINDS = {"postgresql": Postgres, "mariadb": MariaDb, "sqlite": Sqlite}
# The program falls back on these, and a test must never reach the developer's own servers.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("REDIS_URL", "REDIS_SENTINEL", "DATABASE_URL", "PG"))
}


@pytest.fixture(scope="session")
def running_databases():
    running = {}
    yield running
    for database in running.values():
        database.remove()


@pytest.fixture(params=KINDS)
def database(request, running_databases):
    """A database with no tables. A test runs on all three, unless it names some."""
    if request.param not in running_databases:
        running_databases[request.param] = KINDS[request.param]()
    running_databases[request.param].empty()
    return running_databases[request.param]


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


class Process:
    def __init__(self, arguments, environment, log):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [PROGRAM, *arguments], env=ENVIRONMENT | environment, stdout=output, stderr=output
            )

    def log(self):
        log = self._log.read_text()
        assert "s3cret" not in log
        return log

    def wait_for_log(self, text, times=1):
        wait_until(lambda: self.log().count(text) >= times, f"{text!r} in the log")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait(self, status=0):
        assert self.process.wait(timeout=120) == status, self.log()
        return self.log()

    def terminate(self):
        self.process.terminate()
        return self.wait()


class Program:
    """Runs redis-hot on one server and one database, unless a call's environment names others."""

    def __init__(self, directory, **environment):
        self.directory, self.environment, self.started = directory, environment, []

    def start(self, *arguments, **environment):
        log = self.directory / f"process-{len(self.started)}.log"
        self.started.append(Process(arguments, self.environment | environment, log))
        return self.started[-1]

    def start_sync(self, *arguments, **environment):
        """It has written a batch, if there was one, when this returns."""
        process = self.start("sync", "--interval", "0.02", *arguments, **environment)
        process.wait_for_log("writing behind")
        return process

    def run(self, *arguments, **environment):
        return self.start(*arguments, **environment).wait()

    def refuses(self, *arguments, **environment):
        return self.start(*arguments, **environment).wait(status=1)

    def sync(self, *arguments, **environment):
        return self.run("sync", "--once", *arguments, **environment)


@pytest.fixture
def hot(tmp_path, server, database):
    """Shows the processes' logs if the test fails."""
    program = Program(tmp_path, REDIS_URL=server.url, DATABASE_URL=database.url)
    yield program
    for process in program.started:
        process.kill()
        print(process.process.args[1:], *process.log().splitlines()[-10:], sep="\n")

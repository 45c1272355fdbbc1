"""Real databases of the test's own, under their default settings, on free loopback ports."""

import os
import pwd
import secrets
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path

import psycopg
import pymysql
import pytest

from redis_servers import HOST, free_port, wait_until

# It has each character that a URL must escape.
PASSWORD = "s3cret@/:#? " + secrets.token_hex(8)
PASSWORD_IN_URL = "".join(f"%{ord(it):02X}" if it in "@/:#? " else it for it in PASSWORD)


def only_on(*kinds):
    """Limits a test to these kinds of database."""
    return pytest.mark.parametrize("database", kinds, indirect=True)


def program(name):
    # Debian keeps the servers' programs off PATH.
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"], "/usr/sbin"]))
    assert found, f"{name} is missing: scripts/test databases installs it"
    return found


class Database:
    def __init__(self):
        # Not under pytest's own directory, which only its owner may enter.
        self.directory = Path(tempfile.mkdtemp(prefix="redis-hot-database-"))

    def query(self, statement, *parameters):
        """Runs and commits a statement, on a new connection. Returns its rows, if it has any."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            self.execute(cursor, statement, parameters)
            rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            connection.commit()
            return rows

    def execute(self, cursor, statement, parameters):
        cursor.execute(statement, parameters or None)

    def run_script(self, script):
        self.query(script)

    def counts(self, board):
        """`total` and `imported`, by signal and item, where they are not both 0."""
        rows = self.query(
            'SELECT "signal", item, total, imported FROM hot_counts WHERE board = %s', board
        )
        sums = {(signal, item): tuple(map(Decimal, sums)) for signal, item, *sums in rows}
        return {key: value for key, value in sums.items() if any(value)}

    def contents(self, board):
        """Whole counts and states, in the shape of `boards.contents`."""
        totals = {key: sum(sums) for key, sums in self.counts(board).items() if sum(sums)}
        states = self.query(
            'SELECT "signal", item, actor, rating FROM hot_states WHERE board = %s', board
        )
        return totals, {(signal, item, actor): rating for signal, item, actor, rating in states}

    def empty(self):
        for table in ["counts", "states", "cursors", "batches", "applied"]:
            self.query(f"DROP TABLE IF EXISTS hot_{table}")

    def remove(self):
        shutil.rmtree(self.directory)


class Sqlite(Database):
    schema_file = "sqlite.sql"

    def __init__(self):
        super().__init__()
        self.file = self.directory / "my shop.db"
        self.url = f"sqlite:{self.file}"

    def connect(self):
        return sqlite3.connect(self.file, timeout=60)

    def execute(self, cursor, statement, parameters):
        cursor.execute(statement.replace("%s", "?"), parameters)

    def run_script(self, script):
        with closing(self.connect()) as connection:
            connection.executescript(script)

    def empty(self):
        self.file.unlink(missing_ok=True)


class DatabaseServer(Database):
    def __init__(self):
        super().__init__()
        self.port = free_port()
        self.url = self.url_for("hot", self.port)
        self.account = {}
        if os.geteuid() == 0:  # Both refuse to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.create()
        self.start()

    def url_for(self, user, port):
        return f"{self.scheme}://{user}:{PASSWORD_IN_URL}@{HOST}:{port}/{self.name}"

    def run(self, name, *arguments):
        command = [program(name), *arguments]
        done = subprocess.run(command, cwd=self.directory, capture_output=True, **self.account)
        assert done.returncode == 0, done

    def start(self):
        with (self.directory / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.directory, stdout=log, stderr=log, **self.account
            )
        wait_until(self.answers, f"the database on port {self.port}")

    def answers(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()
        with suppress(psycopg.OperationalError, pymysql.OperationalError):
            return self.query("SELECT 1")

    def crash(self):
        """Stops with no checkpoint, so that the next start has to recover."""
        self.process.send_signal(self.crash_signal)
        self.process.wait()

    def remove(self):
        self.crash()
        super().remove()


class Postgres(DatabaseServer):
    scheme, name, crash_signal = "postgresql", "postgres", signal.SIGQUIT
    schema_file = "postgresql.sql"

    def create(self):
        (self.directory / "password").write_text(PASSWORD)
        (self.directory / "password").chmod(0o644)
        self.run(
            "initdb",
            *("--pgdata=data", "--username=hot", "--pwfile=password", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--no-locale", "--no-sync"),
        )

    def command(self):
        return [program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port), "-k", ""]

    def connect(self):
        return psycopg.connect(self.url)

    def add_user(self, name):
        self.query(f"DROP ROLE IF EXISTS {name}")
        self.query(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")


class MariaDb(DatabaseServer):
    scheme, name, crash_signal = "mysql", "shop", signal.SIGKILL
    schema_file = "mysql.sql"

    def create(self):
        # A server that starts removes the temporary tables that it finds, even another's.
        self.options = [
            "--no-defaults",
            f"--datadir={self.directory}/data",
            f"--tmpdir={self.directory}",
        ]
        self.run("mariadb-install-db", *self.options, "--skip-test-db")
        (self.directory / "start.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS shop;\n"
            f"CREATE USER IF NOT EXISTS hot IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO hot WITH GRANT OPTION;\n"
        )
        (self.directory / "start.sql").chmod(0o644)

    def command(self):
        return [
            *(program("mariadbd"), *self.options, f"--bind-address={HOST}", f"--port={self.port}"),
            *(f"--socket={self.directory}/socket", f"--init-file={self.directory}/start.sql"),
        ]

    def connect(self):
        settings = {"user": "hot", "password": PASSWORD, "sql_mode": "ANSI_QUOTES"}
        return pymysql.connect(host=HOST, port=self.port, database=self.name, **settings)

    def run_script(self, script):
        for statement in script.removesuffix(";\n").split(";\n"):
            self.query(statement)

    def add_user(self, name):
        self.query(f"DROP USER IF EXISTS {name}")
        self.query(f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}'")

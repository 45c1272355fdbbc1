"""A real PostgreSQL of the test's own, on a free loopback port."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from redis_servers import HOST, ROOT, free_port


def program(name: str) -> str:
    # Debian keeps the server's programs off PATH.
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))
    if found is None:
        raise RuntimeError(f"{name} is missing: install PostgreSQL (Debian: postgresql)")
    return found


class Postgres:
    def __init__(self) -> None:
        # Not under pytest's own directory, which only its owner may enter.
        self.directory = Path(tempfile.mkdtemp(prefix="redis-hot-postgres-"))
        self.port = free_port()
        self._password = secrets.token_hex()
        self.url = f"postgresql://hot:{self._password}@{HOST}:{self.port}/postgres"
        self._account: dict[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def create(self) -> None:
        password_file = self.directory / "password"
        password_file.write_text(self._password)
        password_file.chmod(0o644)
        self._run(
            "initdb",
            *("--username=hot", f"--pwfile={password_file}", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--no-locale", "--no-sync"),
        )

    def start(self) -> None:
        # The tests kill processes, never the machine, so nothing needs to reach the disk.
        options = f"-h {HOST} -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def load_schema(self) -> None:
        self.query((ROOT / "examples/write-behind/schema.sql").read_text())

    def crash(self) -> None:
        """Stop with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self) -> None:
        if (self.directory / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.directory)

    def query(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run and commit a statement, on a new connection. Returns its rows, if it has any."""
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def writes_held(self, table: str) -> Iterator[None]:
        """Make every write to the table wait. Reads go on."""
        with psycopg.connect(self.url) as connection:
            connection.execute(sql.SQL("LOCK {} IN SHARE MODE").format(sql.Identifier(table)))
            yield

    def _run(self, name: str, *arguments: str) -> None:
        done = subprocess.run(
            [program(name), "--pgdata=data", *arguments],
            cwd=self.directory,
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{name} failed:\n{done.stdout}{done.stderr}")

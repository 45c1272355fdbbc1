"""Adds the program's backups, exports and tables to a fixture that has its RDB file.

Run it after `write_the_fixture` in tests/server/host/fixtures.rs:

    PYTHONPATH=tests python tests/sync/write_fixture.py tests/fixtures/format-N
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from databases import MariaDb, Postgres, Sqlite
from redis_servers import PROGRAM, ROOT, Server
from released_files import record_replies, start_at_its_time
from server_clock import ServerClock

ITEMS = ["song", "film", "東京", "spam"]
WINDOWS = ["day", "recent", "trend", "rising ALL", "ever", "crowd"]
SEGMENTS = ["", " IN country KR", " IN country FR", " IN device mobile"]


def run(server, *arguments):
    subprocess.run([PROGRAM, "--url", server.url, *arguments], check=True)


def carried_by_an_export(key):
    for window in WINDOWS:
        for segment in SEGMENTS:
            yield f"HOT.TOP {key} 9 WITHSCORES WINDOW {window}{segment}"
    yield f"HOT.TOTALS {key} JSON"
    yield f"HOT.TOTALS {key} WINDOW recent IN country FR JSON"
    for item in ITEMS:
        yield f"HOT.EXPLAIN {key} {item} WINDOW ever JSON"
    yield f"HOT.ACTORS {key} like film 9 JSON"
    yield f"HOT.ACTORS {key} rating song 9 JSON"
    # An import flags each receipt as having no marks, and those of `sale` have that flag already.
    yield f"HOT.RECEIPTS {key} sale"
    yield f"HOT.UNBLOCK {key} troll spy"


def shown_only_by_writes(key):
    yield f"HOT.ADD {key} sale film nobody VALUE 100.10 IMPORT"
    yield f"HOT.UNLIKE {key} film old"
    yield f"HOT.TOTALS {key} WINDOW ever IN country FR JSON"


def write_backups(server, directory):
    # The board `shop` is big enough for several chunks.
    for key in ["shop", "world"]:
        run(server, "backup", key, directory / f"{key}.backup")
    commands = [
        "HOT.TOP shop 9 WINDOW ever FOR ann JSON",
        *carried_by_an_export("world"),
        *shown_only_by_writes("world"),
        "HOT.RECEIPTS world view",
        "HOT.VIEW world song bob",
        "HOT.ADD world play song ann",
        "HOT.ADD world sale film bot VALUE 5 ID order-1",
        "HOT.RETRACT world bot",
    ]
    record_replies(server, directory, commands)


def write_exports(server, directory):
    run(server, "export", "world", directory / "world")
    run(server, "import", "split", directory / "world", "--shards", "2")
    run(server, "export", "split", directory / "split")
    commands = [*carried_by_an_export("world"), *shown_only_by_writes("world")]
    record_replies(
        server,
        directory,
        [*commands, *carried_by_an_export("split:0"), *carried_by_an_export("split:1")],
    )


def literal(value, database):
    if isinstance(value, bytes):
        return f"'\\x{value.hex()}'" if isinstance(database, Postgres) else f"X'{value.hex()}'"
    if isinstance(value, str):
        return f"'{value}'"
    return "NULL" if value is None else str(value)


def write_tables(server, directory, database):
    run(server, "sync", "world", "--once", "--database", database.url)
    script = (ROOT / "cli/src/tables" / database.schema_file).read_text() + "\n"
    for table in ["hot_counts", "hot_states", "hot_cursors"]:
        for row in database.query(f"SELECT * FROM {table} ORDER BY 1, 2, 3, 4"):
            values = ", ".join(literal(value, database) for value in row)
            script += f"INSERT INTO {table} VALUES ({values});\n"
    (directory / database.schema_file).write_text(script)
    totals = (f"HOT.TOTALS world WINDOW ever ITEM {item} JSON" for item in ITEMS)
    record_replies(server, directory, totals)


def main(fixture):
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        clock = ServerClock(scratch)

        def start(*options, **settings):
            server = Server(Path(tempfile.mkdtemp(dir=scratch)), *options, **settings)
            cleanup.callback(server.stop)
            return server

        # Each part has a server of its own, because recording its replies changes the boards.
        def new_server():
            return start_at_its_time(start, clock, fixture, with_boards=True)

        for name in ["backups", "exports", "tables"]:
            shutil.rmtree(fixture / name, ignore_errors=True)
            (fixture / name).mkdir()
        write_backups(new_server(), fixture / "backups")
        write_exports(new_server(), fixture / "exports")
        for kind in [Postgres, MariaDb, Sqlite]:
            database = kind()
            cleanup.callback(database.remove)
            write_tables(new_server(), fixture / "tables", database)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

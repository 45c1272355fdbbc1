"""The files that each release's program wrote, and the replies of the boards that they came from.

They are in `tests/fixtures`, beside the RDB file that has those boards. `sync/write_fixture.py`
writes them. Never change a released one.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from redis_servers import ROOT, Server
from server_clock import ServerClock

ARROW = " => "
# Earlier programs made neither backups nor tables, and the export of 2.0.0 has its own test.
FIXTURES = sorted(path.parent for path in ROOT.glob("tests/fixtures/*/backups"))


def start_at_its_time(
    start: Callable[..., Server], clock: ServerClock, fixture: Path, *, with_boards: bool
) -> Server:
    """Starts a server whose clock stands at the time when the fixture was written."""
    times = re.findall(r"^CLOCK (\d+)", (fixture / "answers.txt").read_text(), re.MULTILINE)
    clock.stop_at(int(times[0]))
    # That thread sleeps until a time of day, so it would spin on a clock that stands still.
    server = start("--jemalloc-bg-thread", "no", environment=clock.environment)
    if with_boards:
        server.stop()
        shutil.copy(fixture / "dump.rdb", server.directory)
        server.start()
    return server


def reply_to(server: Server, command: str) -> Any:
    reply = server.call(*command.split())
    return json.loads(reply) if command.endswith(" JSON") else reply


def record_replies(server: Server, directory: Path, commands: Iterable[str]) -> None:
    with (directory / "replies.txt").open("w") as file:
        for command in commands:
            reply = json.dumps(reply_to(server, command), ensure_ascii=False, separators=(",", ":"))
            file.write(f"{command}{ARROW}{reply}\n")


def without_new_fields(reply: Any, recorded: Any) -> Any:
    """A later release may add fields to a map."""
    if isinstance(reply, dict) and isinstance(recorded, dict):
        return {key: without_new_fields(reply[key], recorded[key]) for key in recorded}
    if isinstance(reply, list) and isinstance(recorded, list) and len(reply) == len(recorded):
        return list(map(without_new_fields, reply, recorded))
    return reply


def assert_replies(server: Server, directory: Path) -> None:
    for line in (directory / "replies.txt").read_text().splitlines():
        command, text = line.split(ARROW)
        recorded = json.loads(text)
        reply = without_new_fields(reply_to(server, command), recorded)
        assert reply == recorded, f"{command} gave {reply}, not {recorded}"

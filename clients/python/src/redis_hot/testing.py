"""A real server with the module, for your tests. With pytest, use the fixture `hot_server`."""

import os
import subprocess
from datetime import UTC, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import redis


class HotServer:
    """A throwaway server on a free loopback port, run by `redis-hot serve`.

    The program is HOT_PROGRAM, or else `redis-hot` on the PATH. `options` go to the server.
    """

    def __init__(self, *options: str) -> None:
        program = os.environ.get("HOT_PROGRAM") or "redis-hot"
        command = [program, "serve", "--until-stdin-closes", "--", *options]
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, text=True
            )
        except OSError as error:
            advice = "Put redis-hot on the PATH, or name it in HOT_PROGRAM"
            raise RuntimeError(f"can't run {program}: {error.strerror}. {advice}") from error
        assert self._process.stdout
        self.url: str = self._process.stdout.readline().strip()
        if not self.url:
            raise RuntimeError(f"redis-hot serve failed: {self._process.communicate()[1].strip()}")
        self.client = redis.Redis.from_url(self.url)
        self._offset = timedelta()

    def now(self) -> datetime:
        """The time that boards see. It goes on running."""
        return datetime.now(UTC) + self._offset

    def set_time(self, moment: datetime) -> None:
        """A board's time never goes back, so set an earlier time before you create the board."""
        if moment.utcoffset() is None:
            raise ValueError(f"{moment} is ambiguous: give it a time zone")
        self._set_offset(moment - datetime.now(UTC))

    def advance(self, length: timedelta) -> None:
        self._set_offset(self._offset + length)

    def advance_past_midnight(self, timezone: str = "UTC") -> None:
        """Move to the start of the next day in this time zone."""
        zone = ZoneInfo(timezone)
        tomorrow = self.now().astimezone(zone).date() + timedelta(days=1)
        self.set_time(datetime.combine(tomorrow, time(), zone))

    def close(self) -> None:
        """Stop the server, and delete its files."""
        self.client.close()
        # A forked process may hold the program's input open, so closing that is not enough.
        with self._process:
            self._process.terminate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_offset(self, offset: timedelta) -> None:
        # Rounded down, the clock could stop just short of the time that was asked for.
        milliseconds = -(-offset // timedelta(milliseconds=1))
        self.client.config_set("hot.debug-time-offset", milliseconds)
        self._offset = timedelta(milliseconds=milliseconds)

"""Sets the wall clock of a server, through support/clock.c."""

import struct
import time
from pathlib import Path

from build_tools import run
from redis_servers import ROOT


def build_clock_library(directory: Path, *compiler: str) -> Path:
    library = directory / "clock.so"
    run(*compiler, "-shared", "-fPIC", "-o", library, ROOT / "tests/support/clock.c")
    return library


class ServerClock:
    """The clock of each server that is started with `environment`."""

    def __init__(self, directory: Path) -> None:
        self._shift = directory / "clock-shift"
        self._shift.touch()
        self.set_ahead(0)
        library = build_clock_library(directory, "cc")
        self.environment = {"LD_PRELOAD": str(library), "CLOCK_SHIFT_FILE": str(self._shift)}

    def set_ahead(self, milliseconds: int) -> None:
        self._write(milliseconds, frozen=False)

    def stop_at(self, milliseconds: int) -> None:
        self._write(milliseconds, frozen=True)

    def _write(self, milliseconds: int, frozen: bool) -> None:
        # In place, because the server has the file mapped.
        with self._shift.open("r+b") as file:
            file.write(struct.pack("qq", milliseconds, frozen))
        time.sleep(0.002)  # Valkey reads the clock once a millisecond at most.

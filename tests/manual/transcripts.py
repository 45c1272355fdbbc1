"""Runs the transcripts printed in the manual.

In a fence marked `redis`, a line after `> ` is typed into a new redis-cli, and one after `$ ` runs
in bash. The lines below it are what a terminal shows. There, `...` stands for any text within a
line or, alone, for any lines, and two spaces and `# ` begin a note.
"""

import contextlib
import os
import pty
import re
import subprocess
import tty
from dataclasses import dataclass, field
from pathlib import Path

from manual_pages import Fence
from redis_servers import PROGRAM, Server

# jq's colours, and the time that redis-cli prints after a slow reply.
DECORATION = re.compile(r"\x1b\[[0-9;]*m|^\([0-9.]+s\)\n", re.MULTILINE)


@dataclass
class Step:
    line: int
    prompt: str
    command: str
    printed: list[str] = field(default_factory=list)


def steps(fence: Fence) -> list[Step]:
    found: list[Step] = []
    for number, line in enumerate(fence.text.splitlines(), fence.first_line):
        if line.startswith(("> ", "$ ")):
            found.append(Step(number, line[0], line[2:]))
        else:
            assert found, f"line {number}: output before any command"
            found[-1].printed.append(re.sub(r" {2,}# .*", "", line))
    return found


def matches(printed: list[str], output: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)+" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in printed
    )
    return re.fullmatch(pattern, output) is not None


def run(step: Step, server: Server, directory: Path) -> tuple[int, str]:
    """The exit status and output. redis-cli formats replies as printed only on a terminal."""
    aim = f'redis-cli() {{ command redis-cli -h {server.host} -p {server.port} "$@"; }}'
    aim += f'\nredis-hot() {{ "{PROGRAM}" --url {server.url} "$@"; }}'
    command, typed = ("redis-cli", step.command) if step.prompt == ">" else (step.command, "")
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    with subprocess.Popen(
        ["bash", "-c", f"{aim}\n{command}"],
        cwd=directory,
        env=os.environ | {"LC_ALL": "C.UTF-8", "TERM": "dumb"},
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        if typed:
            process.stdin.write(f"{typed}\n".encode())
        process.stdin.close()
        output = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                output += chunk
        os.close(screen)
    return process.returncode, DECORATION.sub("", output.decode().replace("\r\n", "\n"))

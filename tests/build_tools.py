"""Runs the tools that build and install a package."""

import subprocess
from pathlib import Path
from typing import Any


def run(*command: str | Path, **settings: Any) -> str:
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return str(done.stdout)

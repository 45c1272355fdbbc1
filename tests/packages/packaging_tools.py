"""Runs scripts/package, and the tools that fetch other systems."""

import os
import re
import subprocess
import tomllib

import pytest

from build_tools import run
from redis_servers import ROOT

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
SCRIPT = ROOT / "scripts/package"


def with_nothing_built():
    """The environment, less the variables that name a library and a program."""
    return {k: v for k, v in os.environ.items() if k not in ("HOT_MODULE", "HOT_PROGRAM")}


def needed_libraries(file):
    return set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", file)))


def debian(directory, *options):
    """Makes a Debian 12 root."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.fail("making a Debian root needs root and mount namespaces")
    run("mmdebstrap", "--quiet", *options, "bookworm", directory)
    return directory


def conda_forge(directory, *packages):
    channel = ("--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "--yes", "--quiet", "--prefix", directory, *channel, *packages)
    return directory


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path

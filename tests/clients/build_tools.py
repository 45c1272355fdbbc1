"""Runs the tools that build and install a package."""

import subprocess


def run(*command, **settings):
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout

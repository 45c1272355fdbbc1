"""The examples for languages that have no client, each run as its first line says."""

import os
import subprocess

import pytest

from redis_servers import ROOT

CLIENTS = ROOT / "examples/clients"
EXAMPLES = {
    "phpredis": ["php", CLIENTS / "php/phpredis.php"],
    "rust": ["cargo", "run", "--quiet", "--locked", "--example", "client"],
}
OUTPUT = """\
like counted: 1
1. kettle score=1 liked=1
2. teapot score=0.3 liked=0
late view dropped
batch: counted duplicate ERR
"""


def run(command, url):
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"REDIS_URL": url}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(server, name):
    assert run(EXAMPLES[name], server.url) == OUTPUT
    assert server.call("HOT.TOP", "products", 5, "WINDOW", "24h") == ["kettle", "teapot"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_does_not_swallow_other_errors(server, name):
    server.call("SET", "products", "not a board")
    with pytest.raises(AssertionError, match="WRONGTYPE"):
        run(EXAMPLES[name], server.url)

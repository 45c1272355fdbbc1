"""The examples for languages that have no client, each run as its first line says."""

import os

import pytest

from build_tools import run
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


def run_example(name, url):
    return run(*EXAMPLES[name], cwd=ROOT, env=os.environ | {"REDIS_URL": url})


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(server, name):
    assert run_example(name, server.url) == OUTPUT
    assert server.call("HOT.TOP", "products", 5, "WINDOW", "24h") == ["kettle", "teapot"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_does_not_swallow_other_errors(server, name):
    server.call("SET", "products", "not a board")
    with pytest.raises(AssertionError, match="WRONGTYPE"):
        run_example(name, server.url)

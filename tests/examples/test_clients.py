"""Each client example, run as its first line says."""

import json
import os
import re
import subprocess
import sys

import pytest
import redis

from redis_servers import ROOT

CLIENTS = ROOT / "examples/clients"
EXAMPLES = {
    "redis-py": [sys.executable, CLIENTS / "python/plain.py"],
    "redis-py-asyncio": [sys.executable, CLIENTS / "python/with_asyncio.py"],
    "node-redis": ["node", CLIENTS / "node/node-redis.js"],
    "ioredis": ["node", CLIENTS / "node/ioredis.js"],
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


def test_cluster_example_routes_by_the_board(cluster):
    owner = cluster.client().get_node_from_key("products")
    seed = next(node for node in cluster.nodes if node.port != owner.port)
    assert run([sys.executable, CLIENTS / "python/on_cluster.py"], seed.url) == OUTPUT
    assert not any("errorstat_MOVED" in node.call("INFO", "errorstats") for node in cluster.nodes)


def test_the_script_that_the_manual_gives_to_spring_and_ioredis(server):
    [script] = set(re.findall(r'"(return redis\..*?)"', (ROOT / "docs/clients.md").read_text()))

    def call(*arguments):
        return server.call("EVAL", script, 1, "products", *arguments)

    assert call("HOT.DEFINE", json.dumps({"windows": {"ever": {"kind": "total"}}})) == "OK"
    assert call("HOT.LIKE", "kettle", "user:1") == 1
    [row] = json.loads(call("HOT.TOP", 5, "FOR", "user:1", "JSON"))
    assert (row["item"], row["mine"]["like"]) == ("kettle", 1)
    with pytest.raises(redis.ResponseError, match=r"^LATE "):
        call("HOT.VIEW", "kettle", "user:1", "AT", 10**12)

"""Each client behind one interface, so that a test is written once for all three.

A driver is a program that makes a client's calls. Its arguments are LIBRARY, PORT, the protocol
(2 or 3), the topology, and the library's command timeout in milliseconds. The topology is `single`,
`cluster` or `sentinel`; `-replicas` after the last two sets the library up to read from replicas.
It answers each line of JSON on its standard input with another:

    {"board": "shop", "call": "top", "count": 5, "window": "ever"}  ->  {"result": ["kettle"]}

- Names are the Python client's. Times and durations are milliseconds, and a `delta` is a string.
- With "shards" the board is a split one. With "binary", each character of an id is one byte.
- A refusal is {"error": CODE}, or UNSUPPORTED from a split board. Any other is {"failure": text}.
- With "explained", a refusal also has its "message".
- {"call": "pipeline", "calls": [...]} gives an answer for each call.
- An iterator gives all its values. `watch...` and `batches` open a stream for `next` and `close`.
  With "stepwise", an iterator opens one for `next`.
- {"call": "start", "request": {...}} makes a call in the background, and `join` gives its answer.
- `own_get` is the application's own GET of the key "board", on the connection that it shares.
- With "cursor", `batches` reads its cursor by writing {"question": "cursor"}. The test answers
  {"cursor": "0"}, or {"failure": text} as a database that is down would.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading

from jvm import NEWEST, java, libraries
from redis_servers import ROOT

PYTHON = ["redis-py", "redis-py-asyncio", "redis-py-decoded", "redis-py-5", "redis-py-5-asyncio"]
NODE = ["node-redis", "ioredis", "node-redis-5", "ioredis-5"]
JAVA = ["lettuce", "jedis", "spring-lettuce", "spring-jedis"]
# After the @ is the Spring Boot whose libraries it has. The classic Jedis is JedisPool and its kin.
OLDER_JAVA = [
    *("lettuce@3.3", "jedis-classic@3.3", "spring-jedis-classic@3.3"),
    *("lettuce@4.0", "jedis-classic@4.1"),
]
LIBRARIES = [*PYTHON, *NODE, *JAVA, *OLDER_JAVA]
# Every change is checked on one library for each client, and a release on all of them.
MAIN = {"redis-py", "ioredis", "lettuce"}
RESP2_ONLY = {"ioredis-5", "spring-jedis-classic@3.3"}


def program(library):
    """The command and environment of a client's driver."""
    if library in NODE:
        return ["node", "clients/node/build/test/driver.js", library], os.environ
    if library in JAVA + OLDER_JAVA:
        name, _, boot = library.partition("@")
        # The driver itself needs Jackson 3.
        jackson = [it for it in libraries(NEWEST) if re.search("/tools/jackson/|-annotations/", it)]
        return [*java("io.redishot.tests.Driver", boot or NEWEST, first=jackson), name], os.environ
    path = ["clients/python/src"]
    if library.startswith("redis-py-5"):
        path.append(".venv/redis-py-5")
        assert (ROOT / path[-1]).exists(), "run `scripts/test libraries`, which installs redis-py 5"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    return [sys.executable, "clients/python/tests/driver.py", library], environment


class Driver:
    def __init__(self, library, port, protocol=2, topology="single", timeout=60_000):
        command, environment = program(library)
        self._process = subprocess.Popen(
            [*command, str(port), str(protocol), topology, str(timeout)],
            cwd=ROOT,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self._lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self._process.stdout:
            self._lines.put(line)
        self._lines.put('{"failure": "the driver has exited"}')

    def send(self, call, /, **arguments):
        self.write(call=call, **arguments)

    def write(self, **fields):
        print(json.dumps(fields), file=self._process.stdin, flush=True)

    def receive(self):
        return json.loads(self._lines.get(timeout=90))

    def has_answered(self):
        return not self._lines.empty()

    def ask(self, call, /, **arguments):
        self.send(call, **arguments)
        return self.receive()

    def result(self):
        answer = self.receive()
        assert "result" in answer, answer
        return answer["result"]

    def tell_cursor(self, cursor):
        assert self.receive() == {"question": "cursor"}
        self.write(cursor=cursor)

    def next_after(self, cursor):
        """The next batch, for a consumer whose database has this cursor however often it looks."""
        self.send("next")
        while (answer := self.receive()) == {"question": "cursor"}:
            self.write(cursor=cursor)
        assert "result" in answer, answer
        return answer["result"]

    def __call__(self, call, /, **arguments):
        """The result of a call that must succeed."""
        self.send(call, **arguments)
        return self.result()

    def stop(self):
        self._process.kill()
        self._process.wait()

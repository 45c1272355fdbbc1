"""Real servers with the module loaded, on free loopback ports."""

import contextlib
import os
import random
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

ROOT = Path(__file__).resolve().parent.parent
SERVER = os.environ.get("REDIS_SERVER", "redis-server")
# For tests that need this version, whichever server the others run on. scripts/test installs it.
REDIS_8 = ROOT / "target/servers/redis-8.8/bin/redis-server"
MODULE = Path(os.environ.get("HOT_MODULE", ROOT / "target/release/libredis_hot.so")).resolve()
PROGRAM = Path(os.environ.get("HOT_PROGRAM", ROOT / "target/debug/redis-hot")).resolve()
HOST = "127.0.0.1"
SLOTS = 16384

T = TypeVar("T")


def _claimed_ports() -> Iterator[int]:
    """Ports that no other test process will use, by the rule of tests/support/ports.rs."""
    claims = []
    for first in random.sample(range(10_000, 30_000, 100), 200):
        claims.append(socket.socket(type=socket.SOCK_DGRAM))
        try:
            claims[-1].bind((HOST, first))
        except OSError:
            claims.pop().close()
        else:
            yield from range(first, first + 100)


_PORTS = _claimed_ports()


def free_port() -> int:
    for port in _PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise RuntimeError("every port for tests is taken")


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 60) -> T:
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return result


class Server:
    """One server process. `options` are command-line arguments: "--appendonly", "yes".

    The module is loaded from the command line, unless `load_module` is false. `program` is a
    command to run in place of REDIS_SERVER.
    """

    host = HOST

    def __init__(
        self,
        directory: Path,
        *options: str,
        config: Path | None = None,
        load_module: bool = True,
        environment: dict[str, str] | None = None,
        program: Sequence[str | Path] = (),
    ) -> None:
        self.program = program or [SERVER]
        self.directory = directory
        self.options = options
        self.config = config
        self.load_module = load_module
        self._environment = os.environ | (environment or {})
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}"
        self.log = directory / "server.log"
        self._admin = self.client(decode_responses=True)
        self.start()

    def start(self) -> None:
        """Start the process; after `stop`, on the same port and directory."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [
                    *self.program,
                    *([self.config] if self.config else []),
                    *("--bind", HOST, "--port", str(self.port), "--dir", self.directory),
                    *("--save", "", "--repl-diskless-sync-delay", "0"),
                    *("--enable-debug-command", "local"),
                    *(["--loadmodule", str(MODULE)] if self.load_module else []),
                    *self.options,
                ],
                env=self._environment,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(self._answers, f"the server on port {self.port}")
        except BaseException:
            self.stop()
            raise

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the server exited:\n{self.log.read_text(errors='replace')}")
        try:
            return bool(self.call("PING"))
        except redis.ConnectionError:
            return False

    def stop(self) -> None:
        """Kill the process, as a crash would."""
        self._admin.close()
        self.process.kill()
        self.process.wait()

    def client(self, **settings: Any) -> redis.Redis:
        """A new client: RESP2, bytes and no retries, unless `settings` say otherwise."""
        defaults: dict[str, Any] = {
            "protocol": 2,
            "retry": Retry(NoBackoff(), 0),
            "socket_timeout": 60,
        }
        return redis.Redis(HOST, self.port, **(defaults | settings))

    def call(self, *arguments: str | bytes | float) -> Any:
        """Send one command; strings in the reply are decoded."""
        return self._admin.execute_command(*arguments)

    def calls(self, command: str) -> int:
        """How often the server has run this command, whose name is in lower case."""
        stats = {name.lower(): it for name, it in self.call("INFO", "commandstats").items()}
        return int(stats.get(f"cmdstat_{command}", {"calls": 0})["calls"])

    def set_wall_clock(self, now: int) -> None:
        """The clock runs on from there, so a test's lists do not depend on when it is run."""
        self.call("CONFIG", "SET", "hot.debug-time-offset", now - int(time.time() * 1000))

    def follow(self, primary: "Server") -> None:
        """Become a replica of `primary`, and wait for the link."""
        self.call("REPLICAOF", HOST, primary.port)
        wait_until(
            lambda: self.call("INFO", "replication")["master_link_status"] == "up",
            "the replication link",
        )


class Cluster:
    """Primaries that share the slots equally."""

    def __init__(self, start_server: Callable[..., Server], size: int) -> None:
        self.nodes: list[Server] = []
        for index in range(size):
            bus_port = free_port()
            node = start_server("--cluster-enabled", "yes", "--cluster-port", str(bus_port))
            first, end = SLOTS * index // size, SLOTS * (index + 1) // size
            node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            node.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            for other in self.nodes:
                other.call("CLUSTER", "MEET", HOST, node.port, bus_port)
            self.nodes.append(node)
        wait_until(
            lambda: all("cluster_state:ok" in node.call("CLUSTER", "INFO") for node in self.nodes),
            "the cluster to form",
        )
        self.url = self.nodes[0].url

    def client(self, **settings: Any) -> redis.RedisCluster:
        """A new cluster client: RESP2 and bytes, unless `settings` say otherwise."""
        defaults: dict[str, Any] = {"protocol": 2, "socket_timeout": 60}
        return redis.RedisCluster(HOST, self.nodes[0].port, **(defaults | settings))

    def move_slot(self, key: str, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Reshard the key's slot to the next node, calling `meanwhile` at each stage."""
        slot = self.nodes[0].call("CLUSTER", "KEYSLOT", key)
        [source] = (node for node in self.nodes if node.call("CLUSTER", "COUNTKEYSINSLOT", slot))
        target = self.nodes[(self.nodes.index(source) + 1) % len(self.nodes)]
        source_id, target_id = source.call("CLUSTER", "MYID"), target.call("CLUSTER", "MYID")

        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        meanwhile()
        assert source.call("MIGRATE", target.host, target.port, key, 0, 30_000) == "OK"
        meanwhile()
        for node in [target, *(node for node in self.nodes if node is not target)]:
            node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)
        meanwhile()
        assert target.call("CLUSTER", "COUNTKEYSINSLOT", slot) == 1

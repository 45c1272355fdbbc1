"""Runs the redis-hot program as a user would, and reads boards back."""

import contextlib
import json
import os
import subprocess

from redis_servers import HOST, PROGRAM, wait_until
from relay import Relay

NOON = 1_710_417_600_000  # 14 March 2024, UTC
HOUR, DAY = 3_600_000, 86_400_000


class Program:
    def __init__(self, url):
        self.environment = os.environ | {"REDIS_URL": url}

    def start(self, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([PROGRAM, *arguments], env=self.environment, **pipes)

    def run(self, *arguments, given=b"", status=0):
        """Gives all that it printed."""
        process = self.start(*arguments)
        output, errors = process.communicate(given.encode() if isinstance(given, str) else given)
        assert process.returncode == status, (output, errors)
        return (output + errors).decode()

    def refuses(self, *arguments, given=b""):
        return self.run(*arguments, given=given, status=1)


def interrupt(server, part, *arguments):
    """Replays over a connection that breaks where that part of a long log begins."""
    with contextlib.closing(Relay(server)) as relay:
        relay.stop_at(f"part{part}:".encode(), at_reply=False).released.set()
        error = Program(f"redis://{HOST}:{relay.port}").refuses("replay", "shop", *arguments)
    assert "run it again to go on" in error
    wait_until(lambda: "hot.replay" not in str(server.client().client_list()), "it to hang up")


def define(server, key, **definition):
    server.call("HOT.DEFINE", key, json.dumps(definition))


def info(server, key):
    return json.loads(server.call("HOT.INFO", key, "JSON"))


def top(server, key, *options):
    return json.loads(server.call("HOT.TOP", key, 10_000, "JSON", *options))


def values(server, key, *options):
    return {row["item"]: row["values"] for row in top(server, key, "ALL", *options)}


def as_csv(rows, header="time,signal,item,actor,value", separator=",", end="\n"):
    lines = [header.split(","), *rows]
    return "".join(separator.join(map(str, line)) + end for line in lines)

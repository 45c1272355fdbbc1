"""Runs `redis-hot web`, and asks it as its page does."""

import http.client
import json
import os
import subprocess
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from redis_servers import HOST, PROGRAM, wait_until


class Console:
    def __init__(
        self, server_url: str, *options: str, password: str = "", program: Sequence[str] = ()
    ) -> None:
        """`program` is a command to run in place of `redis-hot web`."""
        environment = os.environ | {"REDIS_URL": server_url, "HOT_WEB_PASSWORD": password}
        self.process = subprocess.Popen(
            [*(program or [str(PROGRAM), "web"]), *options],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        with self.process.stdout as output:
            self.url = output.readline().strip()
        parts = urlsplit(self.url)
        self.port = parts.port
        self.address = f"http://{HOST}:{self.port}"
        self.secret = parse_qs(parts.query).get("key", [""])[0]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def request(self, path: str, body: object = None, **headers: str) -> tuple[int, Any]:
        """Gives the status, and the reply's JSON or text. A body makes it a POST."""
        usual = {"Authorization": f"Bearer {self.secret}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection(HOST, self.port, timeout=60)
        try:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, text, usual | headers)
            response = connection.getresponse()
            reply = response.read().decode()
        finally:
            connection.close()
        return response.status, json.loads(reply) if path.startswith("/api/") else reply

    def ask(self, view: str, /, **params: str) -> tuple[int, Any]:
        """Asks again for as long as the server has not answered."""

        def answered() -> tuple[int, Any] | None:
            status, reply = self.request(f"/api/{view}?{urlencode(params)}")
            return None if status == 504 else (status, reply)

        return wait_until(answered, f"the view {view}")

    def view(self, view: str, /, **params: str) -> Any:
        status, reply = self.ask(view, **params)
        assert status == 200, reply
        return reply

    def act(self, action: str, /, **body: object) -> Any:
        status, reply = self.request(f"/api/{action}", body)
        assert status == 200, reply
        return reply

    def boards(self, **params: str) -> Any:
        """The page of boards, once the search for them has ended."""
        return wait_until(
            lambda: (page := self.view("boards", **params))["isComplete"] and page, "all boards"
        )

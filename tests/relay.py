"""A TCP relay in front of a real server, which can fail as a network does."""

import contextlib
import socket
import threading
from dataclasses import dataclass, field
from typing import Protocol

from redis_servers import HOST


class Listening(Protocol):
    port: int


@dataclass
class Trap:
    """Stops the next connection that sends `marker`: before that is passed on, or at its reply."""

    marker: bytes
    at_reply: bool
    reached: threading.Event = field(default_factory=threading.Event)
    # The connection is closed once this is set, unless it is only delayed.
    released: threading.Event = field(default_factory=threading.Event)
    only_delays: bool = False


class Relay:
    def __init__(self, server: Listening) -> None:
        self._server = server
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._sockets: list[socket.socket] = []
        self._silent: set[socket.socket] = set()
        self._trap: Trap | None = None
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self) -> None:
        """The connections that are open stay so, but pass nothing more."""
        self._silent.update(self._sockets)

    def stop_at(self, marker: bytes, *, at_reply: bool, only_delays: bool = False) -> Trap:
        self._trap = trap = Trap(marker, at_reply, only_delays=only_delays)
        return trap

    def lose_the_reply_to(self, command: bytes) -> None:
        """The next such command runs, and then its connection closes."""
        self.stop_at(command, at_reply=True).released.set()

    def delay_the_reply_to(self, command: bytes) -> Trap:
        return self.stop_at(command, at_reply=True, only_delays=True)

    def close(self) -> None:
        for one in [self._listener, *self._sockets]:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection((HOST, self._server.port))
                except ConnectionRefusedError:
                    client.close()
                    continue
                self._sockets += [client, server]
                sprung: list[Trap] = []
                for ends in [(client, server, sprung, False), (server, client, sprung, True)]:
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(
        self, source: socket.socket, sink: socket.socket, sprung: list[Trap], is_reply: bool
    ) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not is_reply and self._trap and self._trap.marker in data:
                    sprung.append(self._trap)
                    self._trap = None
                if sprung and sprung[0].at_reply == is_reply:
                    sprung[0].reached.set()
                    sprung[0].released.wait()
                    if not sprung[0].only_delays:
                        break
                if source not in self._silent:
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

"""A TCP relay in front of a real server, which can fail as a network does."""

import contextlib
import socket
import threading

from redis_servers import HOST


class Relay:
    def __init__(self, server):
        self._server = server
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        self._sockets, self._silent = [], set()
        self._cut_after = None
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        """The connections that are open stay so, but pass nothing more."""
        self._silent.update(self._sockets)

    def lose_the_reply_to(self, command):
        """The next such command runs, and then its connection closes."""
        self._cut_after = command

    def close(self):
        for one in [self._listener, *self._sockets]:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection((HOST, self._server.port))
                self._sockets += [client, server]
                doomed = threading.Event()
                for ends in [(client, server, doomed, False), (server, client, doomed, True)]:
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, doomed, is_reply):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if is_reply and doomed.is_set():
                    break
                if not is_reply and self._cut_after and self._cut_after in data:
                    self._cut_after = None
                    doomed.set()
                if source not in self._silent:
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

"""A loopback proxy that makes a local S3 server as far away as a real one, and counts requests."""

import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

DELAY = 0.020


class Proxy(socketserver.ThreadingTCPServer):
    """Relays requests that have no body, as a reader's are: each ends at a blank line."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = ("127.0.0.1", upstream_port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests: list[bytes] = []


class _Relay(socketserver.StreamRequestHandler):
    server: Proxy
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(self.server.upstream) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_replies, args=(upstream,), daemon=True).start()
            request = b""
            for line in self.rfile:
                request += line
                if line == b"\r\n":
                    self.server.requests.append(request)
                    time.sleep(DELAY)
                    upstream.sendall(request)
                    request = b""
            upstream.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, upstream: socket.socket) -> None:
        with suppress(OSError):
            while piece := upstream.recv(1 << 20):
                self.connection.sendall(piece)
            self.connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def delaying(upstream_port: int) -> Iterator[Proxy]:
    with Proxy(upstream_port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()

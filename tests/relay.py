"""A loopback TCP relay that loses one reply, as a network may."""

import socket
import threading
from contextlib import suppress


class Relay:
    """Passes bytes both ways, but cuts the connection the first time that the server says cut_at."""

    def __init__(self, uri: str, cut_at: bytes):
        self._port, self._cut_at, self.cuts = int(uri.rpartition(":")[2]), cut_at, 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"grpc://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._port))
                threading.Thread(target=self._copy, args=(client, server, False), daemon=True).start()
                threading.Thread(target=self._copy, args=(server, client, True), daemon=True).start()

    def _copy(self, source, target, may_cut):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                if may_cut and not self.cuts and self._cut_at in data:
                    self.cuts += 1
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

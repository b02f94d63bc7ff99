"""A bad network between a client and a real service."""

import socket
import socketserver
import threading
import time
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes on. Each number in `cuts` ends one connection after that many bytes of answer.

    `answers` are given in the service's place first, one for each connection.
    """

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Passage)
        self.target, self.url = port, f"http://127.0.0.1:{self.server_address[1]}"
        self.cuts, self.answers, self.heard = [], [], bytearray()
        self.pause = 0  # seconds after each piece, either way
        self.rewrite = lambda request: request
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Passage(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        if relay.answers:
            self.request.recv(65_536)
            self.request.sendall(relay.answers.pop(0))
            return
        with socket.create_connection(("127.0.0.1", relay.target)) as service, suppress(OSError):
            threading.Thread(target=self._forward, args=[service], daemon=True).start()
            passed = 0
            while piece := service.recv(65_536):
                if relay.cuts and passed + len(piece) > relay.cuts[0]:
                    self.request.sendall(piece[: max(relay.cuts.pop(0) - passed, 0)])
                    break
                passed += len(piece)
                self.request.sendall(piece)
                time.sleep(relay.pause)
            self.request.shutdown(socket.SHUT_RDWR)

    def _forward(self, service):
        with suppress(OSError):
            while piece := self.request.recv(65_536):
                self.server.heard += piece
                service.sendall(self.server.rewrite(piece))
                time.sleep(self.server.pause)
            service.shutdown(socket.SHUT_RDWR)

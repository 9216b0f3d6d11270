"""Stands between a worker and Redis, so that a test can choose the moment at which the worker is stopped."""

import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from followspot.store.keys import Keys

_ONLY_IN_A_COMMIT = f"\r\n{Keys().cursors}\r\n${len(Keys().revision)}\r\n".encode()


class Gate(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, redis_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.redis_port, self.url = redis_port, f"redis://127.0.0.1:{self.server_address[1]}/0"
        self.open, self.holding, self.answered = threading.Event(), threading.Event(), threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def hold_next_commit(self):
        for event in (self.holding, self.answered, self.open):
            event.clear()

    def let_it_through(self):
        self.open.set()
        assert self.answered.wait(30), "Redis did not answer the commit"

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()


class _Connection(BaseRequestHandler):
    was_held = False

    def handle(self):
        gate = self.server
        with suppress(OSError), socket.create_connection(("127.0.0.1", gate.redis_port)) as redis:
            for end in (redis, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_answers, args=[redis], daemon=True).start()
            try:
                while sent := self.request.recv(1 << 16):
                    if not gate.open.is_set() and _ONLY_IN_A_COMMIT in sent:
                        self.was_held = True
                        gate.holding.set()
                        gate.open.wait()
                    redis.sendall(sent)
            finally:
                redis.shutdown(socket.SHUT_WR)

    def _pass_answers(self, redis):
        with suppress(OSError):
            try:
                while answer := redis.recv(1 << 16):
                    if self.was_held:
                        self.was_held = False
                        self.server.answered.set()
                    self.request.sendall(answer)
            finally:
                self.request.shutdown(socket.SHUT_RDWR)

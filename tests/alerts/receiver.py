"""A webhook on loopback that keeps what it is sent."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.waiting import eventually


class Request(NamedTuple):
    body: bytes
    headers: dict
    status: int
    time: float


class Receiver(ThreadingHTTPServer):
    """It gives its `answers` first, each a status and headers, and then `status`. It hangs while `open` is clear."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/secret-path"
        self.answers, self.status, self.requests = [], 200, []
        self.chokes_on = None
        self.open, self.called = threading.Event(), threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @property
    def notices(self):
        return [json.loads(request.body) for request in self.requests if request.status == 200]

    def wait_for(self, count):
        eventually(lambda: len(self.notices) >= count, f"{count} notices are received")
        return self.notices

    def handle_error(self, *_):
        """A sender that was killed cannot be answered."""

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = receiver.answers.pop(0) if receiver.answers else (receiver.status, {})
        if receiver.chokes_on and receiver.chokes_on in body:
            status = 500
        receiver.called.set()
        receiver.open.wait(60)
        receiver.requests.append(Request(body, dict(self.headers), status, time.time()))
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass

"""A scripted OpenAI-compatible server on loopback."""

import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def says(*pieces, tokens=(1000, 100)):
    usage = {"choices": [], "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}}
    return [*(chunk(content=piece) for piece in pieces), chunk("stop"), usage]


def calls(tool, arguments):
    """The arguments come in two pieces, as real servers stream them."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    first = {"index": 0, "id": "t", "function": {"name": tool, "arguments": text[:3]}}
    rest = {"index": 0, "function": {"arguments": text[3:]}}
    return [chunk(tool_calls=[first]), chunk(tool_calls=[rest]), chunk("tool_calls")]


HANG = object()
"""In a reply, or in place of one: send nothing more, until the client goes away."""


class ChatModel(ThreadingHTTPServer):
    """A reply is a list of chunks, a (status, body) pair, or a function of the request that returns either."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.will()

    def will(self, *replies):
        self.replies, self.requests, self.left = list(replies), [], threading.Event()

    def last_result(self):
        return json.loads(self.requests[-1]["messages"][-1]["content"])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, left = self.server, self.server.left
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(request | {"path": self.path, "authorization": self.headers["Authorization"]})
        reply = model.replies.pop(0)
        reply = reply(request) if callable(reply) else reply
        if reply is HANG:
            return self._hang(left)
        status, body = reply if isinstance(reply, tuple) else (200, "")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())
        for event in reply if isinstance(reply, list) else ():
            if event is HANG:
                return self._hang(left)
            self.wfile.write(f"data: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n".encode())
        return None

    def _hang(self, left):
        if select.select([self.connection], [], [], 60)[0]:
            left.set()

    def log_message(self, *_):
        pass

"""`python -m tests.e2e.model SCRIPT FOLDER COMMAND…` serves the scripted model while the command runs in the folder.

It is meant to be started in a new network namespace, where the agent can reach nothing else.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec

from tests.e2e import dialects
from tests.e2e.script import PORT, SERVED, Reply, Script

_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1


class Model(ThreadingHTTPServer):
    def __init__(self, script_file):
        super().__init__(("127.0.0.1", PORT), Handler)
        self._script = msgspec.json.decode(script_file.read_bytes(), type=Script)
        self._served = script_file.with_name(SERVED)

    def reply_to(self, request):
        """A request that offers no tools is the agent's own, for a title or the like."""
        history = request.get("messages") or request.get("input") or request.get("contents")
        if not (request.get("tools") or any(item.get("type") == "additional_tools" for item in history)):
            return Reply("A scripted session")
        said = json.dumps([item for item in history if item.get("role") == "user" or "recipient" in item])
        prompt = next((prompt for prompt in reversed(self._script) if prompt in said), None)
        with self._served.open("a") as served:
            print(prompt, file=served)
        replies = self._script.get(prompt)
        if not replies:
            return Reply("The script has run out.")
        return replies[0] if replies[0].error else replies.pop(0)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, path = self._body(), self.path.partition("?")[0]
        dialect = next((dialect for ending, dialect in dialects.BY_PATH.items() if path.endswith(ending)), None)
        if dialect is None:
            self.send_error(404)
            return
        request = json.loads(body)
        reply = self.server.reply_to(request)
        self.send_response(400 if reply.error else 200)
        self.send_header("Content-Type", "application/json" if reply.error else "text/event-stream")
        self.end_headers()
        if reply.error:
            error = {"type": "invalid_request_error", "message": reply.error}
            self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
            return
        for event in dialect(request, reply):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while length := int(self.rfile.readline(), 16):
            body += self.rfile.read(length + 2)[:-2]
        self.rfile.readline()
        return body


def main(script_file, folder, *command):
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    model = Model(Path(script_file))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    return subprocess.run(command, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

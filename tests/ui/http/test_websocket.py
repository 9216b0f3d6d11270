import itertools
import socket

import psutil

from tests.support.events import call
from tests.support.waiting import eventually


def viewer_that_never_reads(server, session):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(
        f"GET /api/v1/sessions/{session}/live HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    return connection


def test_it_is_dropped_and_the_others_miss_nothing(own_server):
    own_server.start()
    numbers, process = itertools.count(), psutil.Process(own_server.popen.pid)
    with viewer_that_never_reads(own_server, "s") as stalled, own_server.follow("s") as attentive:
        for _ in range(40):  # 12 MB of rows, which no socket's buffers hold
            calls = [call("s", f"c{next(numbers)}", "x" * 1000) for _ in range(250)]
            own_server.post(*calls)
            attentive.until_status(calls[-1]["call_id"], "pending")

        assert len(attentive.actions) == 10_000
        eventually(lambda: own_server.metric("followspot_viewers_dropped_total") == 1)
        eventually(lambda: all(one.raddr != stalled.getsockname() for one in process.net_connections()), "it is closed")

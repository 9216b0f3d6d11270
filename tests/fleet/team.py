"""Sessions under a label of their own, so that a test sees only those on a shared server."""

import json
import time
import uuid
from contextlib import suppress

from tests.support.events import info, message
from tests.support.server import session_path
from tests.support.waiting import eventually


def turn_end(session, **more):
    return {"type": "turn_end", "session_id": session} | more


def asks_permission(session, **more):
    return {"type": "tool_progress", "session_id": session, "waiting": True} | more


class Team:
    """`team.a` is the id of its session "a"."""

    def __init__(self, server):
        self.server, self._tag = server, uuid.uuid4().hex[:8]
        self.label = f"team={self._tag}"

    def __getattr__(self, name):
        return f"{self._tag}/{name}"

    def add(self, session, *events, time=None, labels=None, **facts):
        self.post(info(session, labels={"team": self._tag} | (labels or {}), time=time, **facts), *events)

    def post(self, *events):
        """Returns once they are folded, which a last message to the last session shows."""
        session, mark = events[-1]["session_id"], uuid.uuid4().hex
        stamp = {name: events[-1].get(name) for name in ("time", "backfill") if name in events[-1]}
        self.server.post(*events, message(session, "", "system", model=mark, **stamp))
        eventually(lambda: self.server.session(session)["model"] == mark, "the events are folded")

    def names(self, **query):
        return [name_of(row["id"]) for row in self.server.rows("sessions", label=self.label, **query)]

    def delete(self, session):
        path = "/api/v1/" + session_path(session)
        assert self.server.http.delete(path).is_success
        eventually(lambda: self.server.http.get(path).status_code == 404, "the session is gone")

    def watch(self, query=""):
        return FleetViewer(self.server.websocket(f"live?label={self.label}&{query}"))


def name_of(session):
    return session.rpartition("/")[2]


class FleetViewer:
    """Keeps what a client of /api/v1/live would hold."""

    def __init__(self, socket):
        self.socket, self.frames, self.parts = socket, [], {}
        self.sessions, self.alerts = {}, {}

    @property
    def names(self):
        return [*map(name_of, self.parts["listing"]["ids"])]

    def receive(self, seconds=30):
        frame = json.loads(self.socket.recv(seconds))
        self.frames.append(frame)
        self.parts |= frame
        self.sessions |= {row["id"]: row for row in frame.get("sessions", [])}
        self.alerts |= {row["id"]: row for row in frame.get("alerts", [])}
        return frame

    def until(self, condition):
        """The condition may ask for a row that has not come."""
        deadline = time.monotonic() + 30
        while True:
            with suppress(KeyError):
                if condition():
                    return
            self.receive(max(0, deadline - time.monotonic()))

    def show(self, start, limit, hold=False):
        self.socket.send(json.dumps({"start": start, "limit": limit, "hold": hold}))

    def __enter__(self):
        self.socket.__enter__()
        return self

    def __exit__(self, *_):
        self.socket.close()

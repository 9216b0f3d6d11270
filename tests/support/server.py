"""A running followspot, and a viewer of it, as seen from outside."""

import json
import time
from urllib.parse import quote

import httpx
from websockets.sync.client import connect

from tests.support.events import ndjson
from tests.support.processes import FOLLOWSPOT, TOKEN, Process, free_port, scratch_environment
from tests.support.waiting import eventually


def session_path(session, rest=""):
    return f"sessions/{quote(session, safe='')}{rest}"


class Server(Process):
    """`serve`, `gateway` or `worker`. It keeps its port and its data folder over restarts."""

    def __init__(self, home, command="serve", program=FOLLOWSPOT):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.data_dir, self.port, self.token = home, home / "data", free_port(), TOKEN
        super().__init__(home / f"{command}-{self.port}.log")
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=30, trust_env=False, verify=False
        )
        self._command = [*program, command, "--port", self.port, "--data-dir", self.data_dir, "--no-open"]

    def start(self, *flags, discover=False, wait=True, **variables):
        """With `discover`, it finds the agents' folders under its scratch home."""
        command = [*self._command, *([] if discover else ["--no-discover"]), *flags]
        self.launch(command, scratch_environment(self.home, **variables))
        if wait:
            self.wait_until(self.is_ready, "/readyz answers 200")
        return self

    def is_ready(self):
        return self.http.get("/readyz").status_code == 200

    def page_url(self, path="/"):
        """An address that signs a browser in."""
        return f"{self.url}{path}{'&' if '?' in path else '?'}token={self.token}"

    def post(self, *events):
        answer = self.http.post("/api/v1/events", content=ndjson(*events))
        assert answer.status_code == 202, answer.text
        assert not answer.json()["rejected"], answer.text

    def get(self, path, **query):
        """The JSON at a path under /api/v1/."""
        answer = self.http.get(f"/api/v1/{path}", params=query or None)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def rows(self, path, limit=1000, **query):
        """Every page of a list."""
        name, rows, page = path.rpartition("/")[2], [], {}
        while True:
            found = self.get(path, limit=limit, **page, **query)
            rows += found[name]
            if found["next"] is None:
                return rows
            page = {"page": found["next"]}

    def session(self, session):
        return self.get(session_path(session))

    def settled(self, session, actions, pending=0, seconds=30):
        """Waits until the session has so many actions, and gives it."""

        def found():
            row = self.session(session)
            assert (row["counts"]["actions"], row["counts"]["pending"]) == (actions, pending), row["counts"]
            return row

        return eventually(found, f"{session} has {actions} actions, {pending} pending", seconds)

    def whole(self, session):
        """The session in the shape that `report --json` gives."""
        rows = self.rows(session_path(session, "/actions"))
        actions = [self.get(session_path(session, f"/actions/{quote(row['id'], safe='')}")) for row in rows]
        return self.session(session) | {"actions": actions, "files": self.rows(session_path(session, "/files"))}

    def websocket(self, path, token=TOKEN, under="/api/v1/", **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = f"ws://127.0.0.1:{self.port}{under}{path}"
        return connect(url, additional_headers=headers, proxy=None, max_size=None, **options)

    def follow(self, session, after=None):
        return Viewer(self.websocket(session_path(session, "/live") + (f"?after={after}" if after else "")))

    def metric(self, name):
        """The sum of its samples."""
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith((f"{name} ", name + "{")))


class Viewer:
    """Keeps what a client that follows the protocol would hold. It connects when it is entered."""

    def __init__(self, connecting):
        self._connecting, self.socket = connecting, None
        self.frames, self.cursor, self.session = [], None, None
        self.actions, self.files, self.children = {}, {}, {}

    def receive(self, seconds=30):
        frame = json.loads(self.socket.recv(seconds))
        self.frames.append(frame)
        if frame["type"] == "snapshot":
            self.actions, self.files, self.children = {}, {}, {}
        if frame["type"] in ("snapshot", "update"):
            self.cursor, self.session = frame["cursor"], frame["session"]
            self.actions |= {row["id"]: row for row in frame.get("actions", [])}
            self.files |= {row["path"]: row for row in frame.get("files", [])}
            self.children |= {row["id"]: row for row in frame.get("children", [])}
        return frame

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not (self.frames and condition()):
            self.receive(max(0, deadline - time.monotonic()))
        return self

    def until_status(self, call_id, status):
        return self.until(lambda: self.actions.get(call_id, {}).get("status") == status)

    def __enter__(self):
        self.socket = self._connecting.__enter__()
        return self

    def __exit__(self, *ending):
        self._connecting.__exit__(*ending)

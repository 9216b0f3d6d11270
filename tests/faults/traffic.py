"""Agents at work, a sender that retries as a real one does, and viewers that never give up."""

import itertools
import random
import threading
from contextlib import ExitStack, suppress

import httpx
from websockets.exceptions import WebSocketException

from tests.faults.rig import TIMEOUT
from tests.support.events import info, message, ndjson, run, use
from tests.support.server import Viewer
from tests.support.waiting import eventually

EVENTS_IN_A_POST = 10
POSTS_IN_A_SURGE = 12
_PAUSE = 0.05


def posts_of(sessions, events, seed):
    """The sessions' work, interleaved. Doing any of it twice, or not at all, changes a count or an alert."""
    chance = random.Random(seed)
    work = [_work(session, random.Random(f"{seed} {session}")) for session in sessions]
    return [[next(chance.choice(work)) for _ in range(EVENTS_IN_A_POST)] for _ in range(events // EVENTS_IN_A_POST)]


def _work(session, chance):
    yield info(session, id="start", agent="tester", cwd="/shop")
    for number in itertools.count():
        call_id, roll, path = f"c{number}", chance.random(), f"/shop/{chance.randrange(4)}.py"
        if roll < 0.1:
            yield message(session, f"Step {number}", id=f"m{number}")
        elif roll < 0.5:
            yield from run(session, call_id, f"pytest test_{chance.randrange(2)}.py", int(chance.random() < 0.3))
        elif roll < 0.6:
            yield from use(session, call_id, "write", {"filePath": path, "content": f"x\n{number}\n"})
        else:
            yield from use(session, call_id, "edit", {"filePath": path, "oldString": "x", "newString": f"x\n{number}"})


class _Background(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.ended = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.join()


class Sender(_Background):
    """Sends each post until some gateway acknowledges it, and never again after that."""

    def __init__(self, gateways, posts):
        super().__init__()
        self._gateways, self._posts = itertools.cycle(gateways), posts
        self._allowed = self.acknowledged = self.deferred = 0

    def surge(self):
        """Lets more posts go, and returns at once."""
        self._allowed = min(self._allowed + POSTS_IN_A_SURGE, len(self._posts))

    def wait(self, left=0):
        eventually(lambda: self._allowed - self.acknowledged <= left, "the posts are acknowledged", TIMEOUT)

    def send_up_to(self, posts):
        while self.acknowledged < posts:
            self._allowed = max(self._allowed, min(posts, self.acknowledged + POSTS_IN_A_SURGE))
            self.wait()

    def finish(self):
        self.send_up_to(len(self._posts))

    def run(self):
        while not self.ended.wait(0.005):
            if self.acknowledged < self._allowed and not self._post():
                self.ended.wait(_PAUSE)

    def _post(self):
        try:
            answer = next(self._gateways).http.post("/api/v1/events", content=ndjson(*self._posts[self.acknowledged]))
        except httpx.TransportError:
            return False
        self.acknowledged += answer.status_code == 202
        self.deferred += answer.status_code == 503
        return answer.status_code == 202


class Watcher(_Background):
    """Follows a session throughout. When its gateway goes, it takes its cursor to the next."""

    def __init__(self, gateways, session):
        super().__init__()
        self._gateways, self._session = itertools.cycle(gateways), session
        self.viewer = Viewer(None)

    def run(self):
        viewer = self.viewer
        while not self.ended.is_set():
            with (
                suppress(OSError, WebSocketException),
                next(self._gateways).follow(self._session, viewer.cursor) as new,
            ):
                viewer.socket = new.socket
                while not self.ended.is_set():
                    with suppress(TimeoutError):
                        viewer.receive(_PAUSE)
                        viewer.frames.clear()
            self.ended.wait(_PAUSE)


class Traffic(ExitStack):
    def __init__(self, installation, sessions, posts, watched=2):
        super().__init__()
        self.installation, self.sessions = installation, sessions
        gateways = installation.gateways
        self.watchers = {
            session: self.enter_context(Watcher(gateways[number % 2 :] + gateways[: number % 2], session))
            for number, session in enumerate(sessions[:watched])
        }
        eventually(lambda: all(one.viewer.cursor for one in self.watchers.values()), "viewers connect")
        self.sender = self.enter_context(Sender(gateways, posts))

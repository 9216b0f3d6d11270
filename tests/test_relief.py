import itertools
import os

import pytest

from tests.support.events import use
from tests.support.processes import children_running, has_ended
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="with one core there is no second process")


class Flood:
    """Edits of one file, whose ledger shows any event that is lost or counted twice."""

    def __init__(self, server):
        self._server, self._numbers, self.sent = server, itertools.count(), 0

    def more(self):
        edit = {"path": "/a.py", "oldString": "x", "newString": "y\nz"}
        self._server.post(*(event for _ in range(1000) for event in use("s", f"c{next(self._numbers)}", "edit", edit)))
        self.sent += 1000

    def until_relieved(self):
        eventually(lambda: self.more() or "folding in a second process" in self._server.log, "a child folds", 120)
        self.more()
        (child,) = children_running("relief", self._server.popen.pid)
        return child

    def check(self):
        self._server.settled("s", self.sent, seconds=120)
        (file,) = self._server.rows("sessions/s/files")
        assert (file["edits"], file["added"], file["removed"]) == (self.sent, 2 * self.sent, self.sent)


@pytest.fixture
def flood(own_server):
    return Flood(own_server.start("--log-level", "debug"))


def test_the_fold_changes_over_and_back_with_nothing_lost(own_server, flood):
    child = flood.until_relieved()
    flood.check()
    eventually(lambda: own_server.metric("followspot_events_folded_total") == 2 * flood.sent)
    own_server.post(*use("other", "c1", "bash", {}))
    own_server.settled("other", 1)
    assert own_server.http.delete("/api/v1/sessions/other").status_code == 204

    flood.more()
    child.kill()
    flood.more()

    flood.check()
    assert "folding without a second process" in own_server.log
    assert "Traceback" not in own_server.log


def test_the_child_ends_with_its_parent(own_server, flood):
    child = flood.until_relieved()

    own_server.kill()

    eventually(lambda: has_ended(child))
    own_server.start()
    flood.check()
    assert "Traceback" not in own_server.log

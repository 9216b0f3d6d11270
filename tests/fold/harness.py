"""One session folded in batches, as a worker and its store would."""

import msgspec

from followspot.events import Event
from followspot.fold.entries import Entry
from followspot.fold.session import Fold
from followspot.fold.settings import FoldSettings
from followspot.fold.state import SessionState, action_key
from followspot.fold.views.detail import detail_of
from followspot.fold.views.export import events_of
from followspot.rows import ActionRow
from tests.support import events

START = 1_000_000.0
TURN_END = {"type": "turn_end", "session_id": "s"}
SESSION_END = {"type": "session_end", "session_id": "s"}

_ENTRY = msgspec.msgpack.Decoder(Entry)


def call(call_id, tool, arguments=None, **more):
    return events.call("s", call_id, tool=tool, arguments=arguments, **more)


def result(call_id, output="ok", **more):
    return events.result("s", call_id, None, output) | more


def use(call_id, tool, arguments=None, output="ok", **more):
    return [call(call_id, tool, arguments), result(call_id, output, **more)]


def run(call_id, command, exit_code=0, output="done", **more):
    return events.run("s", call_id, command, exit_code, output, **more)


def write(call_id, path, content, **more):
    return use(call_id, "write", {"filePath": path, "content": content}, **more)


def read(call_id, path, output, **arguments):
    return use(call_id, "read", {"filePath": path, **arguments}, output)


def edit(call_id, path, old, new, **more):
    return use(call_id, "edit", {"filePath": path, "oldString": old, "newString": new}, **more)


def patch(call_id, text, **more):
    return use(call_id, "apply_patch", {"patchText": text}, **more)


def say(text, role="assistant", **more):
    return events.message("s", text, role, **more)


def prompt(text, **more):
    return say(text, "user", **more)


def info(**fields):
    return events.info("s", **fields)


def progress(call_id=None, **more):
    return {"type": "tool_progress", "session_id": "s", "call_id": call_id} | more


def flat(items):
    return [one for item in items for one in (flat(item) if isinstance(item, list) else [item])]


class Folded:
    """Between batches it keeps only bytes, unless it is told to keep the memory at hand too."""

    def __init__(self, *items, rules=None, prices=None, cached=False, **settings):
        self.settings = msgspec.convert({"rules": rules or {}, "prices": prices or {}, **settings}, FoldSettings)
        self.now = START
        self.stored, self.feed, self.turns, self.ledger = {}, {}, {}, {}
        self.alerts, self.passed_over = [], []
        self.session = self.deadline = self.has_ruled = None
        self.recalled = self.written = 0
        self._cached = self.state() if cached else None
        if items:
            self.take(*items)

    def state(self):
        return SessionState(self._load)

    def take(self, *items):
        batch = [msgspec.convert({"time": self.now} | msgspec.to_builtins(one), Event) for one in flat(items)]
        return self._commit(lambda fold: fold.take(batch, self.now))

    def wait(self, seconds):
        """Time passes, and the fold is woken only at the deadlines that it has asked for."""
        self.now += seconds
        while self.deadline is not None and self.deadline <= self.now:
            self._commit(lambda fold: fold.pass_time(self.deadline))
        return self

    def action(self, call_id):
        return msgspec.to_builtins(detail_of(*self._load([action_key(call_id)])))

    def diffs(self, call_id):
        return [(one["path"], one["basis"], one["added"], one["removed"]) for one in self.action(call_id)["diffs"]]

    @property
    def files(self):
        rows = sorted(self.ledger.values(), key=lambda row: row.order)
        return [(row.path, row.state, row.edits, row.reads, row.added, row.removed) for row in rows]

    @property
    def notices(self):
        return [(one.alert.rule, one.alert.state, one.alert.action_id) for one in self.alerts if one.notify]

    def exported(self):
        return list(events_of("s", map(_ENTRY.decode, self.stored.values())))

    def rows(self):
        """All that a viewer can see."""
        details = [self.action(row.id) for _, row in sorted(self.feed.items()) if isinstance(row, ActionRow)]
        return {"session": self.session, "feed": self.feed, "turns": self.turns, "files": self.ledger, "all": details}

    def _load(self, keys):
        self.recalled += len(keys)
        return [_ENTRY.decode(self.stored[key]) if key in self.stored else None for key in keys]

    def _commit(self, step):
        state = self._cached or self.state()
        fold = Fold("s", state, self.settings)
        step(fold)
        changes = _copied(fold.finish())
        for key, entry in state.take_changed().items():
            self.stored[key] = msgspec.msgpack.encode(entry)
            self.written += len(self.stored[key])
            if entry is None:
                del self.stored[key]
        self.session, self.deadline, self.has_ruled = changes.session, changes.deadline, changes.has_ruled
        self.feed |= {row.position: row for row in changes.feed}
        self.turns |= {row.id: row for row in changes.turns}
        self.ledger = {path: row for path, row in (self.ledger | changes.files).items() if row is not None}
        self.alerts += changes.alerts
        self.passed_over += changes.passed_over
        return self


def _copied(changes):
    """A row that the fold changes later without reporting it must not change here."""
    return msgspec.msgpack.decode(msgspec.msgpack.encode(changes), type=type(changes))

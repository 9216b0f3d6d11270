"""Puts the fold's alerts, and their notices, into the commit that holds the state which they follow from."""

from collections.abc import Sequence
from typing import get_args

import msgspec

from followspot.alerts.destinations import Destination
from followspot.alerts.keys import AlertKeys
from followspot.alerts.notices import Notice, Ticket, notice_id
from followspot.alerts.routing import Routing
from followspot.alerts.settings import AlertSettings
from followspot.fold.alerts import AlertChange, alert_ids
from followspot.fold.memory import Memory
from followspot.fold.rules import Rules, seconds
from followspot.fold.session import Changes
from followspot.rows import AlertState
from followspot.store.commit import Commit, Word
from followspot.store.keys import Keys

_KEPT_OUTPUT = 10_000
"""More is kept than is sent, since a secret is known by its beginning."""
_ABANDONED_AFTER = 7 * 86400
"""An outbox goes when its destination has been out of the settings for this long."""


class AlertWriter:
    def __init__(self, keys: Keys, settings: AlertSettings, notify: Sequence[str], rules: Rules) -> None:
        self._keys = AlertKeys(keys)
        self._settings = settings
        self._routing = Routing(settings, notify, rules)

    def write(self, commit: Commit, session_id: str, changes: Changes) -> None:
        if not changes.alerts:
            return
        keys = self._keys
        for alert in {change.alert.id: change.alert for change in changes.alerts}.values():
            commit.add("HSET", keys.rows, alert.id, msgspec.json.encode(alert))
            commit.add("ZADD", keys.all, alert.time, alert.id)
            commit.add("ZADD", keys.of_session(session_id), alert.time, alert.id)
            if alert.state == "firing":
                commit.add("ZADD", keys.firing, alert.time, alert.id)
            else:
                commit.add("ZREM", keys.firing, alert.id)
        for change in changes.alerts:
            if destinations := self._routing.of(change):
                self._queue(commit, change, destinations)
        self._announce(commit)

    def forget(self, commit: Commit, session_id: str, memory: Memory) -> None:
        keys = self._keys
        fired = alert_ids(memory)
        if not fired:
            return
        members: list[Word] = [*fired]
        commit.add_many("HDEL", keys.rows, members)
        commit.add_many("ZREM", keys.all, members)
        commit.add_many("ZREM", keys.firing, members)
        commit.add_many("SREM", keys.acknowledged, members)
        commit.add_many(
            "HDEL", keys.notices, [notice_id(one, state) for one in fired for state in get_args(AlertState)]
        )
        commit.add_many("DEL", keys.of_session(session_id), [keys.failures(one) for one in fired])
        commit.add("SREM", keys.muted, session_id)
        self._announce(commit)

    def _queue(self, commit: Commit, change: AlertChange, destinations: list[Destination]) -> None:
        with_output = self._settings.include_output and change.alert.state == "firing"
        notice = Notice(change.alert, change.output[-_KEPT_OUTPUT:] if with_output else None)
        commit.add("HSET", self._keys.notices, notice.id, msgspec.json.encode(notice))
        for destination in destinations:
            outbox = self._keys.outbox(destination.name)
            commit.add("RPUSH", outbox, str(Ticket(notice.id, change.alert.updated)))
            commit.add("EXPIRE", outbox, int(seconds(self._settings.give_up_after)) + _ABANDONED_AFTER)

    def _announce(self, commit: Commit) -> None:
        for command in self._keys.announcement():
            commit.add(*command)

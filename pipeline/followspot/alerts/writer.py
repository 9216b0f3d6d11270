"""Writes alerts and their notices in the same commit as the session state that caused them."""

from collections.abc import Sequence
from typing import get_args

import msgspec
from msgspec.structs import replace

from followspot.alerts.destinations import Destination
from followspot.alerts.keys import AlertKeys
from followspot.alerts.notices import Notice, Ticket, notice_id
from followspot.alerts.routing import Routing
from followspot.alerts.settings import AlertSettings
from followspot.fold.alerting.lifecycle import AlertChange, alert_ids
from followspot.fold.alerting.rules import Rules, seconds
from followspot.fold.session import Changes
from followspot.fold.state import SessionState
from followspot.rows import AlertRow, AlertState
from followspot.store.commit import Commit, Word
from followspot.store.keys import Keys

_KEPT_OUTPUT = 10_000
"""More is kept than is sent, since a secret is known by its beginning."""
_CLOSINGS_KEPT = 30 * 86400
_ABANDONED_AFTER = 7 * 86400
"""An outbox goes when its destination has been out of the settings for this long."""


class AlertWriter:
    """Adds the fold's alert changes to a commit, and removes a deleted session's alerts."""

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
        commit.add("INCR", keys.version)

    def forget(self, commit: Commit, session_id: str, state: SessionState) -> None:
        keys = self._keys
        fired = alert_ids(state)
        if not fired:
            return
        members: list[Word] = [*fired]
        commit.add_many("HDEL", keys.rows, members)
        commit.add_many("ZREM", keys.all, members)
        commit.add_many("ZREM", keys.firing, members)
        commit.add_many("SREM", keys.acknowledged, members)
        notice_ids = [notice_id(one, state) for one in fired for state in get_args(AlertState)]
        commit.add_many("HDEL", keys.notices, [*notice_ids])
        commit.add_many(
            "DEL", keys.of_session(session_id), [*map(keys.failures, fired), *map(keys.needed_by, notice_ids)]
        )
        commit.add("SREM", keys.muted, session_id)
        for destination in self._routing.destinations:
            if destination.keeps_state:  # the dispatcher skips those that have no closing left
                self._add_tickets(
                    commit, destination, [Ticket(notice_id(one, "resolved"), commit.time) for one in fired]
                )
            else:
                commit.add_many("SREM", keys.withheld(destination.name), members)
        commit.add("INCR", keys.version)

    def _queue(self, commit: Commit, change: AlertChange, destinations: list[Destination]) -> None:
        with_output = self._settings.include_output and change.alert.state == "firing"
        notice = Notice(change.alert, change.output[-_KEPT_OUTPUT:] if with_output else None)
        commit.add("HSET", self._keys.notices, notice.id, msgspec.json.encode(notice))
        commit.add_many("SADD", self._keys.needed_by(notice.id), [destination.name for destination in destinations])
        for destination in destinations:
            if destination.keeps_state and change.alert.state == "firing":
                closings, closing = self._keys.closings(destination.name), _closing_of(change.alert)
                commit.add("HSET", closings, notice_id(closing.id, closing.state), msgspec.json.encode(closing))
                commit.add("EXPIRE", closings, _CLOSINGS_KEPT)
            self._add_tickets(commit, destination, [Ticket(notice.id, change.alert.updated)])

    def _add_tickets(self, commit: Commit, destination: Destination, tickets: list[Ticket]) -> None:
        outbox = self._keys.outbox(destination.name)
        commit.add_many("RPUSH", outbox, [*map(str, tickets)])
        commit.add("EXPIRE", outbox, int(seconds(self._settings.give_up_after)) + _ABANDONED_AFTER)


def _closing_of(alert: AlertRow) -> AlertRow:
    """The notice that closes an alert. It outlives a deleted session, so it has only what names the alert."""
    bare = replace(alert, action_id=None, command=None, tool=None, last_words=None, title=None, cwd=None)
    bare = replace(bare, evidence=None, claim=None, still_red=(), standing=(), risky=None, usd=None)
    return replace(bare, state="resolved", expired=True, reason="the session was deleted")

"""Builds one commit from a batch of records, of any number of sessions. It reads from Redis, and blocks.

Each stage is done for all sessions before the next. So they share round trips, and the stage's code stays in the
processor's cache.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import msgspec

from followspot.fold.entries import Head
from followspot.fold.facts import SubagentReport
from followspot.fold.session import Fold
from followspot.fold.settings import FoldSettings
from followspot.fold.state import HEAD, JOURNAL, SessionState, keys_needed_by
from followspot.log.records import Record
from followspot.store.commit import Commit, Writer
from followspot.store.inboxes import Inboxes
from followspot.store.keys import ORIGIN_FIELD, RELOAD, Keys
from followspot.store.snapshot import new_origin
from followspot.store.state_cache import StateCache
from followspot.store.timers import Timers

_FETCH_ROUNDS = 2  # a file, and then its history


class _Folding(msgspec.Struct):
    """One session's part of a batch."""

    session_id: str
    state: SessionState
    fold: Fold
    has_events: bool


@dataclass(frozen=True, slots=True)
class CommitBuilder:
    """Folds batches into commits. That changes the cached states, so clear them if a commit is not applied."""

    partition: int
    keys: Keys
    states: StateCache
    timers: Timers
    inboxes: Inboxes
    settings: FoldSettings
    writers: Sequence[Writer]

    def build(self, records: list[Record], meanwhile: AbstractContextManager[None]) -> Commit:
        """`meanwhile` is entered for the stages that seldom need Redis."""
        by_session: dict[str, list[Record]] = {}
        for record in records:
            by_session.setdefault(record.session_id, []).append(record)
        self.states.fetch(
            {
                session_id: keys_needed_by(event for record in own for event in record.events)
                for session_id, own in by_session.items()
            }
        )
        commit = Commit(self.partition, max((record.arrived for record in records), default=0))
        with meanwhile:
            begun = [one for session_id, own in by_session.items() if (one := self._begin(commit, session_id, own))]
            for one in begun:
                _take(one.fold, by_session[one.session_id])
        self._fetch_to_finish(begun)
        self._finish(commit, begun)
        return commit

    def build_reports(self, session_id: str, reports: Sequence[SubagentReport], now: float) -> Commit:
        """The commit of what a session's subagents have reported."""
        self.states.fetch({session_id: [HEAD, JOURNAL]})
        commit, state = Commit(self.partition, now), self.states.of(session_id)
        if reports and state.get(HEAD, Head):
            fold = Fold(session_id, state, self.settings)
            fold.take_reports(reports)
            self._finish(commit, [_Folding(session_id, state, fold, has_events=False)])
        return commit

    def _begin(self, commit: Commit, session_id: str, records: list[Record]) -> _Folding | None:
        """Returns None for a timer whose session has gone."""
        state = self.states.of(session_id)
        head, has_events = state.get(HEAD, Head), any(record.events for record in records)
        if head is None:
            if not has_events:
                self.timers.set(commit, session_id, None)
                return None
            commit.add("HSET", self.keys.partitions, session_id, self.partition)
            commit.add("HSET", self.keys.rows(session_id), ORIGIN_FIELD, new_origin())
            commit.add("TOUCH", self.keys.revisions(session_id), RELOAD)  # for viewers of a deleted namesake
        if head is None or not has_events:
            self.inboxes.flag(commit, session_id)
        return _Folding(session_id, state, Fold(session_id, state, self.settings), has_events)

    def _fetch_to_finish(self, begun: list[_Folding]) -> None:
        unfetched = [one for one in begun if one.state.load is not None]
        for _ in range(_FETCH_ROUNDS):
            fetched = self.states.fetch({one.session_id: one.fold.keys_to_finish() for one in unfetched})
            unfetched = [one for one in unfetched if one.session_id in fetched]

    def _finish(self, commit: Commit, begun: list[_Folding]) -> None:
        finished = [(one, one.fold.finish()) for one in begun]
        saved = [
            (one, changes)
            for one, changes in finished
            if self.states.save(commit, one.session_id, one.state.take_changed())
        ]
        for writer in self.writers:
            for one, changes in saved:
                writer.write(commit, one.session_id, changes)
        for one, changes in saved:
            commit.live_usd += changes.live_usd
            if one.has_events:
                commit.gather("ZADD", self.keys.arrivals, commit.time, one.session_id)
        for one, changes in finished:
            if changes.report:
                self.inboxes.add(commit, changes.report.parent_id, changes.report)
            self.timers.set(commit, one.session_id, changes.deadline)


def _take(fold: Fold, records: list[Record]) -> None:
    for record in records:
        if record.events:
            fold.take(record.events, record.arrived)
        else:
            fold.pass_time(record.arrived)

"""Passes a subagent's facts to its parent, and ties the subagent to the call that started it."""

from collections.abc import Iterator

from msgspec.structs import replace

from followspot.fold.entries import Action, Head, Subagent
from followspot.fold.facts import Acted, Delegated, Fact, Place, Rank, SubagentReport
from followspot.fold.state import SessionState, action_key, subagent_key
from followspot.fold.verdict import journal

_MOST_DEPTH = 64
_MOST_CALLS = 16


class Subagents:
    """A session's side of both links, to its parent and to its subagents, for one batch of events.

    The subagent may name the call, or the call's result may name the subagent, and in either order.
    """

    def __init__(self, state: SessionState, head: Head) -> None:
        self._state, self._head = state, head
        self._link_before = head.row.parent_id, head.row.parent_call_id

    def called(self, action: Action) -> Delegated:
        assert action.row is not None
        self._head.newest_subtask = action.row.position
        return _delegation(action)

    def answered(self, call_id: str, child_id: str) -> list[Fact]:
        return [*self._link(child_id, call_id, has_reported=False)]

    def facts_in(self, report: SubagentReport) -> list[Fact]:
        """The report as facts of this session. Where times are equal, they follow the call that started it."""
        facts: list[Fact] = [*self._link(report.session_id, report.parent_call_id, has_reported=True)]
        step = self._position_of(report.session_id), Rank.SUBAGENT, report.session_id
        for fact in report.facts:
            steps = (step, *fact.place.steps)
            is_cycle = any(session_id == self._head.row.id for *_, session_id in steps)
            if len(steps) <= _MOST_DEPTH and not is_cycle:
                facts.append(replace(fact, place=Place(fact.place.time, steps)))
        return facts

    def report(self, new: list[Acted]) -> SubagentReport | None:
        """What the parent has yet to hear of: the new facts, or all of them if the link has changed."""
        session = self._head.row
        if session.parent_id is None:
            return None
        is_newly_linked = self._link_before != (session.parent_id, session.parent_call_id)
        facts = [
            replace(fact, failed_job=None, passed_jobs=())
            for fact in (journal.all_facts(self._state) if is_newly_linked else new)
            if isinstance(fact, Acted) and (fact.runs or fact.changed or fact.unseen or fact.revision)
        ]
        if not (facts or is_newly_linked):
            return None
        return SubagentReport(
            session.id, session.parent_id, session.parent_call_id, facts, self._head.heard, self._head.live
        )

    def _link(self, child_id: str, call_id: str | None, *, has_reported: bool) -> Iterator[Delegated]:
        """Notes what is learnt of a subagent, and revises the calls that are now tied to a known session."""
        known = self._state.get(subagent_key(child_id), Subagent) or Subagent()
        call_ids = tuple(dict.fromkeys(filter(None, (*known.call_ids, call_id))))[:_MOST_CALLS]
        subagent = Subagent(call_ids, known.has_reported or has_reported)
        if subagent == known:
            return
        self._state.put(subagent_key(child_id), subagent)
        for key in map(action_key, call_ids if subagent.has_reported else ()):
            action = self._state.get(key, Action) or Action()  # the call itself may not have come yet
            if child_id not in action.subagents and len(action.subagents) < _MOST_CALLS:
                action.subagents += (child_id,)
                self._state.put(key, action)
                if action.row is not None:
                    yield _delegation(action)

    def _position_of(self, child_id: str) -> int:
        """That of the call that started it or, if that is not known, the likeliest."""
        head, subagent = self._head, self._state.get(subagent_key(child_id), Subagent)
        call = self._state.get(action_key(subagent.call_ids[0]), Action) if subagent and subagent.call_ids else None
        if call and call.row:
            return call.row.position
        return head.row.counts.feed - 1 if head.newest_subtask is None else head.newest_subtask


def _delegation(action: Action) -> Delegated:
    assert action.row is not None
    place = Place.own(action.clock, action.row.position, Rank.DELEGATION)
    return Delegated(action.row.id, action.subagents, place=place, revision=len(action.subagents))

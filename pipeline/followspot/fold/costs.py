"""Counts the tokens and the cost of replies towards their session and turn. See docs/history.md."""

from followspot.events import NO_USAGE, Message, Usage
from followspot.fold.entries import Charge, Head, Note
from followspot.pricing import Prices, price_of
from followspot.rows import Cost
from followspot.util.text import clip

UNKNOWN_MODEL = "unknown"

_DECIMALS = 9
_MODEL_LENGTH = 256
_MOST_UNPRICED = 16


class Costs:
    """Counts the replies of one batch of events."""

    def __init__(self, head: Head, prices: Prices) -> None:
        self._head = head
        self._prices = prices
        self.live_usd = 0.0
        """What this batch added, leaving out history."""
        # The first release had no costs, and summed this agent's replies by turn: their ids are not known.
        if head.row.usage and head.row.cost is None and head.row.agent == "claude-code" and not head.counted_until:
            head.counted_until = head.row.updated

    def charge(self, note: Note, time: float) -> None:
        """Counts a new message, if it has tokens or a stated cost."""
        reply = note.event
        if isinstance(reply, Message) and (reply.usage or reply.cost is not None) and not self._was_counted(time):
            self._settle(note, reply, reply.usage, time, not reply.backfill)

    def recharge(self, note: Note, repeat: Message, time: float) -> bool:
        """Counts a reply once, at its highest usage and cost. False if neither rose."""
        reply = note.event
        assert isinstance(reply, Message)
        if self._was_counted(time):
            return False
        before, stated = reply.usage, reply.cost
        if repeat.usage:
            reply.usage = repeat.usage.highest(before or NO_USAGE)
        if repeat.cost is not None:
            reply.cost = max(repeat.cost, stated or 0)
        if (before, stated) == (reply.usage, reply.cost):
            return False
        self._settle(note, reply, reply.usage and reply.usage.minus(before or NO_USAGE), time, not repeat.backfill)
        return True

    def _was_counted(self, time: float) -> bool:
        return self._head.counted_until is not None and time <= self._head.counted_until

    def _settle(self, note: Note, reply: Message, new_tokens: Usage | None, time: float, live: bool) -> None:
        """Prices the whole reply, since a long prompt raises all its rates, and adds the difference."""
        session, turn = self._head.row, self._head.turn
        if session.usage and session.cost is None:  # its earlier replies were stored before costs were
            session.cost = Cost(None, (session.model or UNKNOWN_MODEL,))
        whole, new_tokens = reply.usage or NO_USAGE, new_tokens or NO_USAGE
        model = clip(reply.model or session.model or UNKNOWN_MODEL, _MODEL_LENGTH)
        charge = note.charge = note.charge or Charge(model, time)
        uncounted = self._count(new_tokens, reply)
        counted = uncounted if new_tokens is whole else (charge.usage or whole.minus(new_tokens)).plus(uncounted)
        charge.usage, paid = None if counted == whole else counted, charge.usd or 0
        if charge.usage == NO_USAGE:  # another channel has reported all of it
            charge.usd = paid
            return
        if reply.cost is None:
            prompt = 0 if reply.total else whole.input + whole.cached
            charge.usd = price_of(counted, charge.model, charge.time, self._prices, prompt)
        elif (reply.usage and not reply.total) or turn is None or turn.cost is None:
            charge.usd = reply.cost
        else:  # the agent's total for the turn, which replaces our sum
            charge.usd = reply.cost - (turn.cost.usd or 0) + paid
            turn.cost = Cost(turn.cost.usd)
        added = None if charge.usd is None else charge.usd - paid
        session.cost = _plus(session.cost, added, charge.model)
        if turn is not None:
            turn.cost = _plus(turn.cost, added, charge.model)
        if live and added:
            self.live_usd += added

    def _count(self, tokens: Usage, reply: Message) -> Usage:
        """Returns what the tokens add. A session has the higher of two sums: its replies', and its totals'."""
        head, before = self._head, self._head.row.usage or NO_USAGE
        if reply.total or head.sums:
            replies, totals = head.sums or (before, NO_USAGE)
            head.sums = (replies, totals.plus(tokens)) if reply.total else (replies.plus(tokens), totals)
            tokens = Usage.highest(*head.sums).minus(before)
        if reply.usage:
            head.row.usage = before.plus(tokens)
        return tokens


def _plus(cost: Cost | None, usd: float | None, model: str) -> Cost:
    cost = cost or Cost(None)
    if usd is not None:
        return Cost(max(round((cost.usd or 0) + usd, _DECIMALS), 0), cost.unpriced)
    return cost if model in cost.unpriced else Cost(cost.usd, (*cost.unpriced, model)[:_MOST_UNPRICED])

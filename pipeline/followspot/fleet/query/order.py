"""The two orders of a list of sessions."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from followspot.store.summary import Summary, Urgency

_GROUPS = {
    Urgency.WAITING: "attention",
    Urgency.STOPPED_BADLY: "attention",
    Urgency.RUNNING_RED: "running",
    Urgency.RUNNING: "running",
    Urgency.AT_REST: "rest",
}
_RESTING_SUBAGENTS_SHOWN = 3


class Order(NamedTuple):
    """Session ids in the order of a list, with what the page needs to lay them out."""

    ids: list[str]
    groups: dict[str, int]
    """The list's consecutive parts, each with its length."""
    depths: dict[str, int]
    """Of the subagents that sit under their parent."""
    folded: dict[str, int]
    """For a parent, how many of its subagents are left out."""
    more: int = 0
    """How many sessions end the group at rest without being in `ids`. They are read from the archive by page."""

    def with_more(self, more: int) -> "Order":
        return self._replace(groups=Counter(self.groups) + Counter(rest=more), more=more)

    def window(self, start: int, limit: int) -> tuple[list[str], range, list[str]]:
        """Returns a part of the list: ids, then places among the `more`, then the ids of newcomers."""
        end, split = start + limit, len(self.ids) - self.groups.get("new", 0)
        newcomers = self.ids[max(split, start - self.more) : max(split, end - self.more)]
        return (
            self.ids[start : min(end, split)],
            range(self.more)[max(0, start - split) : max(0, end - split)],
            newcomers,
        )

    def without(self, gone: set[str]) -> "Order":
        names = (name for name, length in self.groups.items() for _ in range(length - self.more * (name == "rest")))
        kept = {session_id: name for session_id, name in zip(self.ids, names, strict=True) if session_id not in gone}
        groups = Counter(name for name in kept.values() if name != "new") + Counter(rest=self.more)
        return self._replace(ids=[*kept], groups=groups + Counter(name for name in kept.values() if name == "new"))

    def followed_by(self, newcomers: list[str]) -> "Order":
        return self._replace(ids=self.ids + newcomers, groups=Counter(self.groups) + Counter(new=len(newcomers)))


def by_recency(entries: Iterable[Summary]) -> Order:
    ids = [entry.id for entry in sorted(entries, key=attrgetter("recency"), reverse=True)]
    return Order(ids, {"rest": len(ids)} if ids else {}, {}, {})


def by_attention(entries: Iterable[Summary], fold: bool) -> Order:
    """Orders by urgency. A family stays together, at the place of its most urgent member.

    Running sessions stand by their start, and not by their last event, so that work does not shuffle them.
    """
    listed = {entry.id: entry for entry in entries}
    children: dict[str, list[Summary]] = {}
    for entry in listed.values():
        if entry.parent_id in listed:
            children.setdefault(entry.parent_id, []).append(entry)
    order = Order([], Counter(), {}, {})
    ranked: dict[Urgency, list[tuple[float, list[str]]]] = {urgency: [] for urgency in Urgency}
    for root in _roots(listed, children):
        urgency, ids = _family(root, children, order, fold) if root.id in children else (root.urgency, [root.id])
        ranked[urgency].append((root.started if _GROUPS[urgency] == "running" else root.active, ids))
    for urgency, families in ranked.items():
        if families:
            members = [session_id for _, ids in sorted(families, reverse=True) for session_id in ids]
            order.ids.extend(members)
            order.groups[_GROUPS[urgency]] += len(members)
    return order


def _roots(listed: dict[str, Summary], children: dict[str, list[Summary]]) -> list[Summary]:
    """Returns the top of each family. A cycle of parents is cut, in `children` too, so that it has a root."""
    roots = [entry for entry in listed.values() if entry.parent_id not in listed]
    walks: dict[str, str] = {}
    for first in sorted(children):
        entry = listed[first]
        while entry.id not in walks and entry.parent_id in listed:
            walks[entry.id] = first
            entry = listed[entry.parent_id]
        if walks.get(entry.id) == first and entry.parent_id in listed:
            children[entry.parent_id].remove(entry)
            roots.append(entry)
    return roots


def _family(root: Summary, children: dict[str, list[Summary]], order: Order, fold: bool) -> tuple[Urgency, list[str]]:
    """Returns its urgency and its ids, each parent before its subagents. Notes depths and folds in `order`."""
    urgency, ids, ahead = root.urgency, [], [(root, 0)]
    while ahead:
        entry, depth = ahead.pop()
        urgency = min(urgency, entry.urgency)
        ids.append(entry.id)
        if depth:
            order.depths[entry.id] = depth
        newest_first = sorted(children.get(entry.id, ()), key=attrgetter("started", "id"), reverse=True)
        resting = [one.id for one in newest_first if fold and one.urgency == Urgency.AT_REST and one.id not in children]
        if left_out := set(resting[_RESTING_SUBAGENTS_SHOWN:]):
            order.folded[entry.id] = len(left_out)
        ahead += ((child, depth + 1) for child in newest_first if child.id not in left_out)
    return urgency, ids

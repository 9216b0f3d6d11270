"""Which sessions a list is to have, and in what order."""

from dataclasses import dataclass
from typing import Literal

from followspot.fleet.entries import Entry, Redness
from followspot.rows import RunState

Sort = Literal["recent", "attention"]


@dataclass(frozen=True, slots=True)
class Scope:
    """The part of the fleet that is looked at, and that totals count. An empty field allows anything."""

    agents: frozenset[str] = frozenset()
    projects: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    """A session must have all of them."""
    parent: str = ""
    """That session, and its subagents."""
    phrase: str = ""
    """It is `plain`. `allows` does not apply it: that takes a search."""

    def allows(self, entry: Entry) -> bool:
        return (
            (not self.agents or entry.agent in self.agents)
            and (not self.projects or entry.project in self.projects)
            and (not self.labels or self.labels.issubset(entry.labels))
            and (not self.parent or self.parent in (entry.id, entry.parent_id))
        )


@dataclass(frozen=True, slots=True)
class StateFilter:
    """How a session must be doing. An empty field allows anything."""

    states: frozenset[RunState] = frozenset()
    redness: frozenset[Redness] = frozenset()
    needs_a_person: bool = False

    def allows(self, entry: Entry) -> bool:
        return (
            (not self.states or entry.state in self.states)
            and (not self.redness or entry.redness in self.redness)
            and (not self.needs_a_person or entry.urgency.needs_a_person)
        )


@dataclass(frozen=True, slots=True)
class Query:
    scope: Scope = Scope()
    standing: StateFilter = StateFilter()
    sort: Sort = "recent"
    fold: bool = False
    """Leaves out all but the last few subagents at rest under each parent."""

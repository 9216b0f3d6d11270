"""Which sessions a list is to have, and in what order. archive/listing.py applies the same filters in SQL."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from followspot.store.summary import Summary

Sort = Literal["recent", "attention"]
Choices = tuple[tuple[str, frozenset[str]], ...]
"""Fields of a summary, each with the values that it may have."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The part of the fleet that is looked at, and that totals count. An empty field allows anything."""

    choices: Choices = ()
    labels: frozenset[str] = frozenset()
    """A session must have all of them."""
    parent: str = ""
    """That session, and its subagents."""
    session: str = ""
    """That session alone."""
    prefix: str = ""
    """The beginning of the session's id."""
    since: float = -math.inf
    until: float = math.inf
    """The time from a session's first event to its last must overlap `since` to `until`."""
    phrase: str = ""
    file: str = ""
    """A file that the session changed. It and `phrase` are `plain`, and take more than `allows`: a search."""

    def allows(self, session: Summary) -> bool:
        return (
            _has_one_of_each(session, self.choices)
            and (not self.labels or self.labels.issubset(session.labels))
            and (not self.parent or self.parent in (session.id, session.parent_id))
            and self.session in ("", session.id)
            and session.id.startswith(self.prefix)
            and session.active >= self.since
            and session.started < self.until
        )


@dataclass(frozen=True, slots=True)
class StateFilter:
    """How a session must be doing. An empty field allows anything."""

    choices: Choices = ()
    needs_a_person: bool = False

    def allows(self, session: Summary) -> bool:
        return _has_one_of_each(session, self.choices) and (not self.needs_a_person or session.urgency.needs_a_person)


@dataclass(frozen=True, slots=True)
class Query:
    """A list's filters and order."""

    scope: Scope = Scope()
    standing: StateFilter = StateFilter()
    sort: Sort = "recent"
    fold: bool = False
    """Leaves out all but the last few subagents at rest under each parent."""

    def without_phrase(self) -> "Query":
        """Returns the same filters for a route that looks for the phrase in its own way, and has its own order."""
        return Query(replace(self.scope, phrase=""), self.standing)


def _has_one_of_each(session: Summary, choices: Choices) -> bool:
    return all(getattr(session, field) in values for field, values in choices)

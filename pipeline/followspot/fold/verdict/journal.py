"""Keeps a session's facts in order, and the tally up to date, whatever order they arrive in.

A fact nearly always comes last, and is then applied to the current tally. A late result, a subagent's
report or a dismissal belongs further back: the tally is taken up from a page before it, and replayed.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from operator import attrgetter

from followspot.fold.facts import Fact, Journal, JournalPage, Place, Tally
from followspot.fold.state import JOURNAL, SessionState, journal_page_key
from followspot.fold.verdict.tally import Tallier

_PAGE_LENGTH = 4
"""Short, since the open page is stored again with each fact."""
_PAGES_TO_A_TALLY = 8
_MOST_PAGES_REPLAYED = 1024
"""A fact that belongs before these pages counts as if it came at their start."""


def current_tally(state: SessionState) -> Tally:
    return _journal(state).tally


def all_facts(state: SessionState) -> Iterator[Fact]:
    journal = _journal(state)
    state.fetch(map(journal_page_key, range(journal.pages)))
    for number in range(journal.pages):
        yield from _page(state, number).facts
    yield from journal.facts


def record(state: SessionState, new: list[Fact]) -> Tallier:
    """Adds facts to the journal. Returns the tallier, which knows what they changed."""
    journal, facts = _journal(state), _in_order(new)
    # A subagent's fact may replace one that stands anywhere among those of its time.
    start = min(Place(fact.place.time, ()) if fact.place.subagent else fact.place for fact in facts)
    if not journal.facts or journal.facts[-1].place < start:
        tallier = Tallier(journal.tally)
    else:
        facts = _in_order([*_rewind(state, journal, start), *facts])
        tallier = Tallier(journal.tally, replaying=True)
    for fact in facts:
        if len(journal.facts) >= _PAGE_LENGTH:
            tally = None if (journal.pages + 1) % _PAGES_TO_A_TALLY else copy(journal.tally)
            state.put(journal_page_key(journal.pages), JournalPage(journal.facts, tally))
            journal.pages, journal.facts = journal.pages + 1, []
        journal.facts.append(fact)
        tallier.apply(fact)
    state.put(JOURNAL, journal)
    return tallier


def _rewind(state: SessionState, journal: Journal, place: Place) -> list[Fact]:
    """Takes the journal back to the last tally before the place. Returns the facts that were taken off."""
    taken, journal.facts, journal.tally = journal.facts, [], Tally()
    first_page = journal.pages - _MOST_PAGES_REPLAYED
    while journal.pages:
        if journal_page_key(journal.pages - 1) not in state.loaded:
            state.fetch(map(journal_page_key, range(journal.pages)[-_PAGES_TO_A_TALLY:]))
        page = _page(state, journal.pages - 1)
        if page.tally and (page.facts[-1].place < place or journal.pages <= first_page):
            journal.tally = copy(page.tally)
            break
        taken += page.facts
        journal.pages -= 1
    return taken


def _in_order(facts: Iterable[Fact]) -> list[Fact]:
    """Sorts by place. Of those with one identity it keeps the highest revision, and of equals the last."""
    newest = {fact.place.identity: fact for fact in sorted(facts, key=attrgetter("revision"))}
    return sorted(newest.values(), key=attrgetter("place"))


def _journal(state: SessionState) -> Journal:
    return state.get(JOURNAL, Journal) or Journal()


def _page(state: SessionState, number: int) -> JournalPage:
    page = state.get(journal_page_key(number), JournalPage)
    assert page is not None
    return page

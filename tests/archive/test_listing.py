"""Lists and searches give the same, wherever each session is."""

import random
import time
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.archive.packing import _casefolded
from followspot.fleet.query import archived, red_actions
from followspot.fleet.query.merging import merged_page
from followspot.fleet.search import excerpt
from followspot.fleet.usage import usage_of
from followspot.store.filters import Query, Scope, StateFilter
from tests.archive.rig import DAY, turn_end
from tests.fleet.crowd import Crowd
from tests.support.events import info, message, run, use

NOW = time.time()


def one_of(field, *values):
    return ((field, frozenset(values)),)


QUERIES = [
    Query(),
    Query(Scope(one_of("agent", "codex", "opencode") + one_of("project", "shop", "infra", "mobile"))),
    Query(Scope(one_of("branch", "b1"))),
    Query(Scope(one_of("model", "m0"))),
    Query(Scope(labels=frozenset({"team=web"}))),
    Query(Scope(parent="s0")),
    Query(Scope(session="s7")),
    Query(Scope(prefix="s1")),
    Query(Scope(since=NOW - 2 * DAY, until=NOW - DAY)),
    Query(Scope(phrase="cargo test")),
    Query(Scope(phrase="invoice rounding")),
    Query(Scope(file="queue.py")),
    Query(standing=StateFilter(one_of("verdict", "failing"))),
    Query(standing=StateFilter(one_of("redness", "none") + one_of("state", "ended"))),
    Query(standing=StateFilter(needs_a_person=True)),
]


def fill(rig, sessions=40):
    crowd = Crowd()
    for number in range(sessions):
        name, ended = f"s{number}", NOW - 7000 * (number + 1)
        events = crowd.history(name, ended, 6)
        facts = info(name, branch=f"b{number % 3}", model=f"m{number % 2}", parent_id="s0" if number % 9 == 1 else None)
        failure = run(name, "red", "pytest -q", 1, "1 failed") if number % 4 == 0 else []
        rig.fold(*events[:-1], *(event | {"time": ended} for event in (facts, *failure)), events[-1], ago=100)


async def answers(rig, query):
    selection = await rig.fleet.select(query)
    reds = await rig.fleet.select(query.without_phrase())
    return {
        "list": [*(await rig.listed(query)).items()],
        "pages": [[*await rig.listed(query, start, 3)] for start in (2, 11, 29)],
        "totals": selection.totals(),
        "facets": {name: sorted(values) for name, values in (await rig.fleet.facets(selection)).items()},
        "reds": [
            [
                (one.session.id, one.row)
                for one in await red_actions.read(rig.connection, reds, query.scope.phrase, *page)
            ]
            for page in ((0, 100), (7, 2))
        ],
        "hits": await rig.hits("SRC", query.without_phrase(), start=2, limit=9),
    }


async def test_every_filter_gives_what_it_gave_before_sessions_left_redis(rig, monkeypatch):
    monkeypatch.setattr(archived, "_TOP", 5)
    fill(rig)
    before = [await answers(rig, query) for query in QUERIES]
    assert all(0 < len(found["list"]) < 40 for found in before[1:])

    for leaving in (random.Random(1).sample(rig.in_redis(), 25), ()):
        rig.evict(*leaving)
        for query, expected in zip(QUERIES, before, strict=True):
            assert await answers(rig, query) == expected, query


async def test_the_order_of_attention_lists_each_archived_session_once_with_families_together(rig, monkeypatch):
    fill(rig)
    rig.fold(*(info(f"late{number}", parent_id="s35", time=NOW - 7000 * 36 - number) for number in range(2)))
    query = Query(sort="attention")
    before = [*await rig.listed(query)]
    monkeypatch.setattr(archived, "_TOP", 5)

    rig.evict()

    assert [*await rig.listed(query)] == before
    assert [one for start in range(0, 50, 7) for one in await rig.listed(query, start, 7)] == before
    assert sum((await rig.fleet.select(query)).order().groups.values()) == 42


@pytest.mark.parametrize("is_archived", [False, True])
async def test_a_search_finds_any_fragment_of_what_was_run_changed_and_said(rig, is_archived):
    rig.fold(
        *run(
            "s", "run", "make Straße", 2, "at useSessionStore\n\x1b[31mОшибка\x1b[0m подключения 数据库连接失败 100%_"
        ),
        *use("s", "edit", "edit", {"path": "/srv/cart.py", "old_string": "a", "new_string": 'say("hi")\n\tpass'}),
        *use("s", "read", "read", {"path": "/srv/notes.md"}, "only in a file"),
        message("s", "word " * 500 + "rounding is to blame", "assistant", id="m"),
        turn_end("s"),
    )
    if is_archived:
        rig.evict()

    async def found(phrase, **options):
        return [(hit.action_id, hit.field, hit.marked[1]) for hit in await rig.hits(phrase, **options)]

    assert await found("STRASSE") == [("run", "command", "Straße")]
    assert await found("sessionstore") == [("run", "output", "SessionStore")]
    assert await found("ошибка подкл") == [("run", "output", "Ошибка подкл")]
    assert await found("连接") == [("run", "output", "连接")]
    assert await found("0%_") == [("run", "output", "0%_")]
    assert await found('"hi")\n\t') == [("edit", "edit", '"hi")\n\t')]
    assert await found("rt.py") == [("edit", "path", "rt.py")]
    assert await found("to blame") == [(None, "message", "to blame")]
    assert await found("only in") == await found("1%_") == []
    assert await found("only in", reads=True) == [("read", "read", "only in")]


async def test_hits_come_newest_first_across_sessions_and_include_what_is_not_archived_yet(rig):
    for hours, session in enumerate("abcabc", 1):
        rig.fold(*run(session, f"c{hours}", output="needle", time=NOW - (9 - hours) * 3600), ago=0)
    rig.evict("b")
    rig.fold(*run("a", "c7", output="needle", time=NOW - 3600), ago=0)

    assert [hit.action_id for hit in await rig.hits("needle")] == [f"c{number}" for number in range(7, 0, -1)]
    between = Query(replace(Scope(), since=NOW - 6.5 * 3600, until=NOW - 4.5 * 3600))
    assert [hit.action_id for hit in await rig.hits("needle", between)] == ["c4", "c3"]


@given(st.text("aßİﬃΣς \n", max_size=300), st.integers(0, 300), st.integers(1, 9))
def test_an_excerpt_marks_the_phrase_even_where_folding_changes_lengths(text, start, length):
    if phrase := text[start : start + length].casefold():
        before, marked, after = excerpt(text, phrase)
        assert phrase in marked.casefold()
        assert len(marked) <= len(phrase)
        assert (before + marked + after).strip("…") in text


@given(st.text("aZ→✅ßİΣЖж\0", max_size=6))
def test_archived_text_is_folded_as_a_phrase_is(text):
    assert _casefolded(text) == text.casefold().encode()


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), max_size=20), st.integers(0, 22), st.integers(1, 5))
def test_a_merged_page_is_that_of_the_merged_lists(rows, start, limit):
    rows.sort(reverse=True)
    held, stored = ([row for row in rows if row[1] == is_held] for is_held in (True, False))
    page = merged_page(held, lambda start, limit: stored[start : start + limit], start, limit, key=lambda row: row[0])
    assert page == rows[start : start + limit]


@pytest.mark.parametrize("by", ["day", "project", "model", "agent"])
async def test_usage_adds_up_the_same_from_the_archive_whatever_the_times(rig, by):
    times = [NOW - DAY, NOW - 3 * DAY, 0, -1e18, 1e18]
    for number, when in enumerate(times):
        session = f"s{number}"
        events = [
            info(session, agent=f"bot\0{number % 2}", cwd="/srv/shop" if number else None),
            message(session, "Test it", id="m1"),
            *run(session, "test", "pytest", 1, "1 failed"),
            message(session, "", "assistant", id="m2", model="priced", usage={"output": 10}, cost=2),
            message(session, "", "assistant", id="m3", model="mine", usage={"input": 1}),
            turn_end(session),
        ]
        rig.fold(*(event | {"time": when} for event in events))

    async def report():
        return await usage_of(rig.connection, await rig.fleet.select(Query()), by, ZoneInfo("Pacific/Kiritimati"))

    live = await report()
    rig.evict("s0", "s3", "s4")

    assert await report() == live
    assert (live.total.cost.usd, live.total.cost.unpriced, live.total.failing) == (10, ("mine",), 5)
    assert [(command.name, command.failures) for command in live.failing_commands] == [("pytest", 5)]

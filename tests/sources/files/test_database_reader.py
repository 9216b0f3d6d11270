import sqlite3
from contextlib import closing

import pytest

from followspot.events import ToolProgress
from followspot.sources.files.database_reader import DatabaseReader
from followspot.sources.files.discovery import discover
from followspot.sources.files.reader import Bookmark
from followspot.sources.inputs import Inputs
from tests.adapters.reading import fold
from tests.sources.following import Store, following, until
from tests.support.opencode import Database, message_2, text, tool, tool_2


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / ".local/share/opencode/opencode.db") as own:
        yield own


def outputs(store):
    return [event.output for event in store.events if isinstance(event, ToolProgress)]


def read_to_the_end(reader):
    steps = [reader.step(1)]
    while steps[-1].more:
        steps.append(reader.step(1))
    return [event for step in steps for event in step.reading.events]


async def test_a_command_is_followed_from_pending_through_its_output_to_red(tmp_path, database):
    store = Store()
    async with following(store, *discover(tmp_path, {}, 7)):
        database.session("s")
        database.part("s", "m1", tool("c1", status="pending"))
        database.part("s", "m1", tool("c1", status="running", output="one"))
        await until(lambda: outputs(store) == ["one"])
        database.part("s", "m1", tool("c1", status="running", output="one two"))
        await until(lambda: outputs(store) == ["one", "one two"])
        database.part("s", "m1", tool("c1", exit=3))
        await until(lambda: store.exit_codes == {"c1": 3})
    assert store.calls == ["c1"]


async def test_old_sessions_are_left_out_and_a_restart_repeats_no_idle_one(tmp_path, database):
    store = Store()
    for name, days in (("too-old", 9), ("older", 2), ("newer", 0)):
        database.session(name, days_ago=days)
        database.part(name, f"{name}-1", tool(name), days_ago=days)
    async with following(store, *discover(tmp_path, {}, 7)):
        await until(lambda: store.calls == ["newer", "older"])
    database.part("older", "older-2", tool("resumed"))
    async with following(store, *discover(tmp_path, {}, 7)) as tailer:
        await until(lambda: "resumed" in store.calls and not tailer.status().importing)
    assert store.calls.count("newer") == 1


def test_a_change_during_a_long_import_goes_first_and_nothing_is_lost(database):
    for name in ("a", "b"):
        database.session(name)
        for number in range(3):
            database.part(name, f"{name}{number}", tool(f"{name}{number}"))
    reader = DatabaseReader(database.path, Bookmark())
    assert reader.step(1).bookmark == Bookmark()
    database.part("b", "b3", tool("b3"))
    database.session("live")
    database.part("live", "l0", tool("l0"))
    events = read_to_the_end(reader)
    assert [event.call_id for event in events if hasattr(event, "tool")] == ["l0", "b1", "b2", "b3", "a0", "a1", "a2"]


def test_reading_leaves_no_trace_and_a_bad_row_costs_only_itself(database):
    database.session("s")
    database.part("s", "m1", "{torn")
    database.part("s", "m1", tool("c1", exit=0))
    database.connection.close()
    before = database.path.read_bytes()
    stretches = list(Inputs([str(database.path)]))
    assert [len(stretch.skips()) for stretch in stretches] == [1]
    assert stretches[0].reading.events[-1].exit_code == 0
    assert (list(database.path.parent.iterdir()), database.path.read_bytes()) == ([database.path], before)


def test_no_other_table_can_be_read_not_even_through_a_view(database):
    database.session("s")
    database.connection.executescript("""
        ALTER TABLE session RENAME TO kept;
        CREATE VIEW session AS SELECT secret AS id, 1 AS time_updated FROM credential;
    """)
    with pytest.raises(OSError, match=r"credential\.secret is prohibited"):
        DatabaseReader(database.path, Bookmark()).step(1)


def test_another_programs_database_is_named_as_such(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as other:
        other.execute("CREATE TABLE orders (id)")
    with pytest.raises(OSError, match=r"not the database of a known agent: .*opencode"):
        DatabaseReader(tmp_path / "shop.db", Bookmark()).step(1)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_session_goes_on_in_the_tables_of_opencode_2_and_nothing_shows_twice(database, restarts):
    database.session("s")
    database.part("s", "m1", text("Testing", time={"end": 1}))
    database.part("s", "m1", tool("c1", status="running"))
    reader = DatabaseReader(database.path, Bookmark())
    before = read_to_the_end(reader)
    database.upgrade()
    database.message_2("s", message_2("m1", {"type": "text", "text": "Testing"}, tool_2("c1", "bash", exit=1)))
    database.message_2("s", message_2("m2", tool_2("c2", exit=2)))
    [session] = fold(before + read_to_the_end(DatabaseReader(database.path, Bookmark()) if restarts else reader))
    assert (session.said, session.outcomes) == ([("assistant", "Testing")], [("failed", 1), ("failed", 2)])

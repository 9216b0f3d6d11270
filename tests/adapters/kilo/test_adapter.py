import pytest

from followspot.sources.files.database_reader import DatabaseReader
from followspot.sources.files.reader import Bookmark
from tests.adapters.reading import fold, session_of
from tests.support.opencode import Database, export, message, text, tool


@pytest.mark.parametrize(("version", "agent"), [("7.7.9", "kilo"), ("1.19.5", "opencode"), (None, "opencode")])
def test_an_export_is_told_by_its_version(version, agent):
    row = session_of(export(message("m", text("Hi")), version=version)).row
    assert (row.agent, row.resume) == (agent, f"cd /srv/shop && {agent} --session ses-1")


@pytest.mark.parametrize(("name", "agent"), [("kilo.db", "kilo"), ("opencode.db", "opencode"), ("a.db", "opencode")])
def test_a_database_is_told_by_its_name(tmp_path, name, agent):
    with Database(tmp_path / name) as database:
        database.session("s")
        database.part("s", "m", tool("c", exit=3))
    [session] = fold(DatabaseReader(database.path, Bookmark()).step(1 << 20).reading.events)
    assert (session.row.agent, session.outcomes) == (agent, [("failed", 3)])

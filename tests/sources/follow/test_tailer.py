import errno
import shutil
import time

import pytest

from followspot.errors import FollowspotError
from followspot.events import SessionInfo, ToolCall
from followspot.log.intake import Intake
from followspot.masking import Masker
from followspot.sources.files.discovery import Root
from followspot.sources.files.reader_cache import ReaderCache
from followspot.sources.follow import backfill, watcher
from followspot.sources.follow.tailer import Tailer
from tests.sources.following import Store, append, following, until
from tests.support import claude
from tests.support.events import call, ndjson, run
from tests.support.memory_log import MemoryLog
from tests.support.processes import children_running


@pytest.fixture
def store():
    return Store()


def calls(*call_ids, **more):
    return ndjson(*(call("s", call_id, **more) for call_id in call_ids))


def importers():
    return children_running("importer")


async def test_appends_and_new_folders_are_followed(tmp_path, store):
    append(tmp_path / "a.jsonl", calls("c1"))
    async with following(store, tmp_path):
        await until(lambda: store.calls == ["c1"])
        append(tmp_path / "a.jsonl", calls("c2"))
        await until(lambda: store.calls == ["c1", "c2"])
        append(tmp_path / "new" / "deeper" / "b.jsonl", calls("c3"))
        await until(lambda: store.calls == ["c1", "c2", "c3"])


async def test_a_root_may_come_late_and_be_replaced(tmp_path, store):
    root = tmp_path / "not" / "yet"
    async with following(store, root) as tailer:
        assert not tailer.status().roots[0].exists
        append(root / "a.jsonl", calls("c1"))
        await until(lambda: store.calls == ["c1"])
        shutil.rmtree(root)
        append(root / "b.jsonl", calls("c2"))
        await until(lambda: store.calls == ["c1", "c2"])


async def test_a_named_file_is_followed_alone_even_when_it_is_replaced(tmp_path, store):
    append(named := tmp_path / "run.log", calls("c1"))
    async with following(store, named):
        await until(lambda: store.calls == ["c1"])
        append(tmp_path / "next.jsonl", calls("c2"))
        append(tmp_path / "beside.jsonl", calls("other"))
        (tmp_path / "next.jsonl").replace(named)
        await until(lambda: store.calls == ["c1", "c2"])


async def test_after_a_restart_only_what_is_new_is_sent_and_the_adapter_remembers(tmp_path, store):
    first, second = claude.bash("c1")
    append(tmp_path / "grows.jsonl", ndjson(first) + ndjson(second)[:40])
    append(tmp_path / "touched.jsonl", calls("t1"))
    async with following(store, tmp_path):
        await until(lambda: len(store.calls) == 2)
    store.events.clear()
    append(tmp_path / "touched.jsonl", b"", days_ago=0.001)
    append(tmp_path / "grows.jsonl", ndjson(second)[40:])
    async with following(store, tmp_path):
        await until(lambda: store.exit_codes == {"c1": 0})
    assert store.calls == []
    assert isinstance(store.events[0], SessionInfo), "a session that was deleted meanwhile is described again"


async def test_an_unchanged_file_is_not_opened_after_a_restart(tmp_path, store, monkeypatch):
    append(tmp_path / "old.jsonl", calls("c1"))
    async with following(store, tmp_path):
        await until(lambda: store.calls)
    opened, real = set(), ReaderCache.step
    monkeypatch.setattr(ReaderCache, "step", lambda self, order: opened.add(order.path.name) or real(self, order))
    append(tmp_path / "new.jsonl", calls("c2"))
    async with following(store, tmp_path):
        await until(lambda: len(store.calls) == 2)
    assert opened == {"new.jsonl"}


async def test_an_outage_loses_nothing_even_across_a_restart(tmp_path, store):
    store.down = True
    append(tmp_path / "a.jsonl", calls("c1"))
    async with following(store, tmp_path):
        await until(lambda: store.refusals)
    assert not store.bookmarks
    async with following(store, tmp_path):
        await until(lambda: store.refusals > 3)
        append(tmp_path / "a.jsonl", calls("c2"))
        store.down = False
        await until(lambda: store.calls == ["c1", "c2"])


async def test_history_goes_newest_first_and_never_holds_up_a_live_file(tmp_path, store):
    for days in (3, 1, 2, 9):
        append(tmp_path / f"{days}.jsonl", calls(f"old{days}"), days_ago=days)
    store.room.clear()
    async with following(store, Root(tmp_path, history_days=7)) as tailer:
        await until(lambda: tailer.status().importing == 3)
        append(tmp_path / "live.jsonl", calls("live"))
        await until(lambda: store.calls == ["live"])
        store.room.set()
        await until(lambda: not tailer.status().importing)
        assert store.calls == ["live", "old1", "old2", "old3"]
        append(tmp_path / "9.jsonl", calls("resumed"))
        await until(lambda: store.calls[4:] == ["old9", "resumed"])


async def test_what_was_there_at_the_start_is_history_and_a_new_session_is_not(tmp_path, store):
    append(tmp_path / "before.jsonl", calls("before", time=time.time() - 30))
    async with following(store, tmp_path):
        await until(lambda: store.calls)
        append(tmp_path / "before.jsonl", calls("appended", time=time.time() - 30))
        append(tmp_path / "new.jsonl", calls("copied", time=time.time() - 30) + calls("new", time=time.time()))
        await until(lambda: len(store.calls) == 4)
    assert {event.call_id for event in store.events if event.backfill} == {"before", "copied"}


@pytest.fixture
def large_history(tmp_path, monkeypatch):
    monkeypatch.setattr(backfill, "_CHILD_FROM_BYTES", 0)
    monkeypatch.setattr(backfill, "_STEP_BYTES", 1000)
    for days in (1, 2):
        events = [event for number in range(20) for event in run("s", f"{days}-{number}")]
        append(tmp_path / f"é{days}.jsonl", ndjson(*events), days_ago=days)
    return [f"{days}-{number}" for days in (1, 2) for number in range(20)]


@pytest.mark.parametrize("dies", [False, True])
async def test_much_history_is_read_by_a_child_that_then_ends(tmp_path, store, large_history, dies):
    store.room.clear()
    async with following(store, tmp_path):
        await until(importers)
        if dies:
            importers()[0].kill()
        store.room.set()
        await until(lambda: sorted(store.calls) == sorted(large_history) and not importers())
    assert all(event.backfill for event in store.events)


async def test_history_that_is_read_ahead_moves_no_bookmark_until_it_is_stored(tmp_path, store, large_history):
    store.down = True
    async with following(store, tmp_path):
        await until(lambda: store.refusals > 3)
    assert not store.bookmarks
    assert not importers()
    async with following(store, tmp_path):
        await until(lambda: store.refusals > 6)
        store.down = False
        await until(lambda: sorted(store.calls) == sorted(large_history))


async def test_a_file_may_be_replaced_or_vanish_while_its_step_waits(tmp_path, store, large_history):
    store.down = True
    async with following(store, tmp_path) as tailer:
        await until(lambda: store.refusals)
        (tmp_path / "é1.jsonl").write_bytes(calls("anew"))
        (tmp_path / "é2.jsonl").unlink()
        store.down = False
        await until(lambda: "anew" in store.calls and not tailer.status().importing and not importers())
        assert not tailer.status().skipped
    assert store.calls[0] == "1-0", "what had been read is still delivered"


async def test_the_child_masks_what_it_reads(tmp_path, store, large_history, caplog):
    log = MemoryLog()
    intake = Intake(log, max_backlog=1000, masker=Masker(["py.est"]))
    intake.wait_for_room = store.wait_for_room
    store.room.clear()
    async with following(store, tmp_path, sink=intake):
        await until(importers)
        store.room.set()
        await until(lambda: len(log.events) == 2 * len(large_history))
    assert "without a second process" not in caplog.text
    assert {event.arguments["command"] for event in log.events if isinstance(event, ToolCall)} == {"‹masked›"}


async def test_the_status_tells_what_was_passed_over(tmp_path, store):
    append(tmp_path / "a.jsonl", ndjson(claude.prompt("hello"), {"type": "novel"}) + b"oops\n")
    append(tmp_path / "broken.db", b"SQLite format 3\0" + b"x" * 2000)
    append(tmp_path / "foreign.jsonl", b'{"metric": 1}\n' * 2000)
    async with following(store, tmp_path, tmp_path / "broken.db") as tailer:
        await until(lambda: tailer.status().skipped == 3)
        status = tailer.status()
    assert (status.unknown, status.roots[0].files) == (1, 2)
    skips = {skip.file.rpartition("/")[2]: (skip.line, skip.reason[:20]) for skip in status.latest_skips}
    assert skips == {
        "a.jsonl": (3, "not valid JSON: Expe"),
        "broken.db": (0, "cannot be read as an"),
        "foreign.jsonl": (1, "not in a known forma"),
    }


async def test_a_deleted_files_bookmark_is_dropped(tmp_path, store):
    append(tmp_path / "a.jsonl", calls("c1"))
    async with following(store, tmp_path):
        await until(lambda: store.bookmarks)
    (tmp_path / "a.jsonl").unlink()
    async with following(store, tmp_path):
        await until(lambda: not store.bookmarks)


async def test_files_are_polled_where_they_cannot_be_watched(tmp_path, store, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(watcher.Observer, "start", refuse)
    append(tmp_path / "a.jsonl", calls("c1"))
    async with following(store, tmp_path) as tailer:
        await until(lambda: store.calls)
        append(tmp_path / "a.jsonl", calls("c2"))
        append(tmp_path / "new" / "b.jsonl", calls("c3"))
        await until(lambda: sorted(store.calls) == ["c1", "c2", "c3"])
        assert tailer.status().roots[0].polled


async def test_a_lasting_refusal_ends_it(tmp_path, store):
    async def refuse(_):
        raise FollowspotError("wrong token")

    store.submit_followed = refuse
    append(tmp_path / "a.jsonl", calls("c1"))
    with pytest.raises(FollowspotError, match="wrong token"):
        await Tailer([Root(tmp_path)], store, store).run()

"""Homes that are larger than every cache, and odd in shape. The bounds are made small, so that the homes can be."""

import asyncio
import gzip
import os
import random
import time
from contextlib import suppress

import pytest

from followspot.fold.replay import Replay
from followspot.sources.files import reader_cache
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow import backfill, live, progress, tailer, watcher
from followspot.sources.inputs import Inputs
from followspot.sources.parsing.recording import Recording
from tests.sources.following import Store, append, following, until
from tests.support import claude
from tests.support.events import ndjson

LONG_AGO = time.time() - 5 * 86_400


@pytest.fixture
def store():
    return Store()


@pytest.fixture(autouse=True)
def small_bounds(monkeypatch):
    bounds = {
        tailer: {"_WARM_READERS": 3, "_CATCH_UP_BYTES": 6000},
        live: {"_STEP_BYTES": 2000, "_FILES_IN_A_ROUND": 4},
        backfill: {"_STEP_BYTES": 3000},
        reader_cache: {"_SNAPSHOT_EVERY_BYTES": 5000},
        watcher: {"_POLLED_FILES": 8, "_POLLED_EACH_TICK": 2, "_POLLED_IN_TURN": 3, "_REPORTED_AT_ONCE": 5}
        | {"_WATCHED_LINKS": 1, "_NEW_FOLDERS": 2, "_TICK": 0.02},
    }
    for module, values in bounds.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


def actions(session, first, count):
    pairs = (claude.bash(f"{session}-{n}", code=n % 3, sessionId=session) for n in range(first, first + count))
    return ndjson(*(record for pair in pairs for record in pair))


def outcome_of(events):
    replay = Replay()
    replay.take(events, time.time())
    return {
        name: (session.row.cwd, [(row.id, row.status, row.exit_code) for row in session.feed.values()])
        for name, session in replay.sessions.items()
    }


class RandomHome:
    """Transcripts in plain and linked folders. Many share one time, as if from a tar."""

    def __init__(self, folder, seed):
        self.root, self._chance, self._files, self._counts = folder / "root", random.Random(seed), {}, {}
        self._folders = [self.root / name for name in ("a", "a/b/c", "link1", "link2/deeper")]
        (self.root / "a").mkdir(parents=True)
        for name in ("link1", "link2"):
            (folder / name).mkdir()
            (self.root / name).symlink_to(folder / name)
        (self.root / "a/loop").symlink_to(self.root)
        (self.root / "a/broken.jsonl").symlink_to(folder / "nothing")
        os.mkfifo(self.root / "a/pipe.jsonl")
        for _ in range(30):
            os.utime(self._add(), (self._chance.choice([LONG_AGO, LONG_AGO, time.time()]),) * 2)

    def change(self):
        session = self._chance.choice(list(self._files))
        self._chance.choice([self._grow] * 5 + [self._move, self._compress, lambda _: self._add()])(session)

    def _place(self, session):
        folder = self._chance.choice([*self._folders, self.root / f"new-{self._chance.randrange(10)}"])
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{session}.jsonl"

    def _add(self):
        session = f"s{len(self._counts)}"
        self._files[session], self._counts[session] = self._place(session), 0
        self._grow(session)
        return self._files[session]

    def _grow(self, session):
        count = self._chance.choice([1, 1, 4, 12])
        append(self._files[session], actions(session, self._counts[session], count))
        self._counts[session] += count

    def _move(self, session):
        self._files[session] = self._files[session].rename(self._place(session))

    def _compress(self, session):
        plain = self._files.pop(session)
        plain.with_suffix(".jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
        plain.unlink()


@pytest.mark.parametrize("seed", range(3))
async def test_a_home_of_any_shape_gives_what_report_gives(tmp_path, store, seed):
    home, snapshots = RandomHome(tmp_path, seed), Snapshots(tmp_path / "snapshots")
    for is_last_run in (False, True):
        async with following(store, home.root, snapshots=snapshots) as followed:
            for _ in range(40):
                home.change()
                await asyncio.sleep(0.002)
            if is_last_run:
                reported = [event for chunk in Inputs([str(home.root)]) for event in chunk.reading.events]
                expected = outcome_of(reported)
                with suppress(AssertionError):  # the comparison below says more
                    await until(lambda: len(store.exit_codes) == sum(len(rows) for _, rows in expected.values()), 60)  # noqa: B023
                assert outcome_of(store.events) == expected
                assert len(expected) >= 30
                await until(lambda: not followed.status().importing)
                assert followed.trouble is None


async def test_a_file_that_sends_no_notification_is_polled_however_long_it_was_quiet(tmp_path, store):
    """As on macOS when the agent holds it open. A write through a link in another folder is as silent."""
    append(path := tmp_path / "root/a.jsonl", actions("s", 0, 1), days_ago=1)
    os.link(path, tmp_path / "held-open")
    async with following(store, path.parent):
        await until(lambda: store.calls == ["s-0"])
        append(tmp_path / "held-open", actions("s", 1, 1))
        await until(lambda: store.calls == ["s-0", "s-1"])


async def test_an_append_to_a_large_cold_file_does_not_read_it_again(tmp_path, store, monkeypatch):
    append(path := tmp_path / "root/a.jsonl", actions("s", 0, 100), days_ago=1)
    snapshots, parsed, feed = Snapshots(tmp_path / "snapshots"), [], Recording.feed
    async with following(store, path.parent, snapshots=snapshots):
        await until(lambda: len(store.exit_codes) == 100)

    monkeypatch.setattr(
        Recording, "feed", lambda self, chunk, *a, **k: parsed.append(chunk) or feed(self, chunk, *a, **k)
    )
    append(path, added := actions("s", 100, 1))
    async with following(store, path.parent, snapshots=snapshots):
        await until(lambda: len(store.exit_codes) == 101)

    assert b"".join(parsed) == added


async def test_following_that_makes_no_progress_is_trouble_until_it_goes_on(tmp_path, store, monkeypatch):
    monkeypatch.setattr(progress, "_STALLED_AFTER", 0.1)
    append(tmp_path / "a.jsonl", actions("s", 0, 1), days_ago=1)
    store.room.clear()
    async with following(store, tmp_path) as followed:
        await until(lambda: "a.jsonl" in (followed.trouble or ""))
        assert (followed.status().imported.files_done, followed.status().imported.files_total) == (0, 1)

        store.room.set()

        await until(lambda: followed.status().imported.files_done == 1)
        assert followed.trouble is None

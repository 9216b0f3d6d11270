"""The archive, as seen from outside a running server."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.archive.rig import DAY, turn_end
from tests.store.make_format import FORMATS, restore, served
from tests.support.events import call, info, message, ndjson, run, use
from tests.support.postgres import postgres_program
from tests.support.processes import children_running, followspot
from tests.support.programs import program
from tests.support.server import Server
from tests.support.waiting import eventually

SECRET = "ghp_" + "a1B2" * 9


def work(session, days=60, **facts):
    events = [
        info(session, agent="bot", cwd="/srv/shop", id="i", **facts),
        message(session, f"Fix {session}", id="m"),
        *use(session, "write", "write", {"path": "cart.py", "content": "x\ny\n"}),
        *run(session, "test", "pytest", 1, f"ECONNREFUSED {SECRET}\n1 failed"),
        turn_end(session) | {"id": "e"},
    ]
    return [event | {"time": time.time() - days * DAY} for event in events]


def record(folder, session, events):
    folder.mkdir(exist_ok=True)
    (path := folder / f"{session}.jsonl").write_bytes(ndjson(*events))
    os.utime(path, (events[-1]["time"],) * 2)
    return path


def ids(server, **filters):
    return [session["id"] for session in server.rows("sessions", **filters)]


def archived(server, sessions):
    eventually(lambda: server.get("status")["archive"]["sessions"] == sessions, f"{sessions} sessions are archived")


def trouble_of(server):
    return server.get("status")["archive"]["trouble"]


def test_history_is_imported_past_redis_as_report_gives_it_and_stays_deleted(own_server, redis_server, tmp_path):
    folder, flags = tmp_path / "logs", ("--redis", redis_server.url, "--watch", tmp_path / "logs", "--redact")
    old = record(folder, "old", work("old"))
    record(folder, "gone", work("gone", days=90))
    own_server.start(*flags)
    eventually(lambda: ids(own_server) == ["old", "gone"])
    eventually(lambda: not children_running("archive-importer", own_server.popen.pid), "the pool has ended")

    assert own_server.metric("followspot_events_accepted_total") == redis_server.client.hlen("followspot:sessions") == 0
    (reported,) = json.loads(followspot(tmp_path, "report", "--json", old).stdout)["sessions"]
    found = own_server.whole("old")
    assert [found[name] for name in ("counts", "verdict", "files")] == [
        reported[name] for name in ("counts", "verdict", "files")
    ]
    assert SECRET not in json.dumps(found)
    assert own_server.get("search", q=SECRET[4:])["hits"] == []
    for path in ("/api/v1/sessions/old/export", "/api/v1/sessions/old/verdict", "/sessions/old"):
        assert "pytest" in own_server.http.get(path).text
    assert own_server.http.delete("/api/v1/sessions/gone").status_code == 204

    own_server.stop()
    redis_server.client.flushall()
    own_server.start(*flags)
    eventually(lambda: own_server.get("status")["sources"]["imported"]["files_done"] == 2)
    assert (ids(own_server), own_server.whole("old")) == (["old"], found)

    with old.open("ab") as file:
        file.write(ndjson(*use("old", "again", "write", {"path": "cart.py", "content": "x\nz\n"})))
    assert own_server.settled("old", 3)["counts"]["standing"] == 1
    assert own_server.get("sessions/old/actions/again")["diffs"][0]["basis"] == "written"


@pytest.mark.parametrize("days", [0, 60], ids=["through the log", "imported"])
def test_a_deleted_session_stays_deleted_when_redis_is_lost(own_server, redis_server, tmp_path, days):
    folder, flags = tmp_path / "logs", ("--redis", redis_server.url, "--watch", tmp_path / "logs")
    gone = record(folder, "gone", [info("gone", title="With no time"), *work("gone", days)])
    own_server.start(*flags).settled("gone", 2)
    assert own_server.http.delete("/api/v1/sessions/gone").status_code == 204
    own_server.stop()
    redis_server.client.flushall()
    gone.touch()

    own_server.start(*flags)

    eventually(lambda: redis_server.client.hlen("followspot:bookmarks"), "the file is read")
    own_server.post(*work("after"))
    own_server.settled("after", 2)
    assert ids(own_server) == ["after"]


def test_an_imported_subagents_failure_reaches_its_parent_in_either_order(own_server, tmp_path):
    for parent, days in (("first", 59), ("last", 61)):
        starts = use(parent, "task", "task", {"description": "Test"}, child_id=f"{parent}-child")
        events = [message(parent, "Go", id="m"), *starts, turn_end(parent)]
        record(tmp_path / "logs", parent, [event | {"time": time.time() - days * DAY} for event in events])
        record(tmp_path / "logs", f"{parent}-child", work(f"{parent}-child", parent_id=parent, parent_call_id="task"))

    own_server.start("--watch", tmp_path / "logs")

    eventually(lambda: [own_server.session(one)["counts"]["standing"] for one in ("first", "last")] == [1, 1])


def test_a_parent_is_stored_once_for_all_the_subagents_in_its_file(own_server, tmp_path):
    events, children = [message("lead", "Go", id="m")], ["a", "b", "c"]
    for child in children:
        events += use("lead", child, "task", {"description": "Test"}, child_id=child)
        events += work(child, parent_id="lead", parent_call_id=child)
    record(tmp_path / "logs", "lead", [{"time": time.time() - 60 * DAY} | one for one in (*events, turn_end("lead"))])

    own_server.start("--watch", tmp_path / "logs")

    archived(own_server, 1 + len(children))
    assert own_server.session("lead")["verdict"] == "failing"
    with closing(sqlite3.connect(own_server.data_dir / "archive.db")) as database:
        assert database.execute("SELECT max(revision) FROM sessions").fetchone() == (1,)


def test_an_imported_session_that_is_still_running_gets_its_timer(own_server, redis_server, tmp_path):
    running = [call("s", "c1", "x" * 300_000, time=time.time() - 60)]  # too large for the live lane
    record(tmp_path / "logs", "s", running)

    own_server.start("--watch", tmp_path / "logs", "--redis", redis_server.url)

    assert eventually(lambda: redis_server.client.zscore("followspot:timers:0", "s")) == running[0]["time"] + 600
    assert own_server.metric("followspot_events_accepted_total") == 0


def test_a_store_of_the_first_release_moves_in_whole(own_server, redis_server, archive_address):
    restore(redis_server.client, map(json.loads, (FORMATS / "1" / "store.jsonl").read_text().splitlines()))
    flags = "--redis", redis_server.url, "--archive", archive_address
    own_server.start(*flags).settled("late", 1)
    eventually(lambda: own_server.session("shop")["state"] == "silent")
    before = served(own_server) | {"alerts": None}
    own_server.stop()

    redis_server.client.flushall()

    assert served(own_server.start(*flags)) | {"alerts": None} == before
    assert sorted(ids(own_server)) == ["helper", "late", "shop"]


def test_a_copy_of_the_archive_restores_it(own_server, archive_address, tmp_path, request):
    own_server.start("--archive", archive_address).post(*work("s"))
    archived(own_server, 1)
    before = own_server.whole("s")

    if "://" in archive_address:
        copy = request.getfixturevalue("postgres").new_database()
        dump = subprocess.run([postgres_program("pg_dump"), archive_address], check=True, capture_output=True).stdout
        subprocess.run([postgres_program("psql"), copy], input=dump, check=True, capture_output=True)
    else:
        with closing(sqlite3.connect(archive_address)) as database:
            database.execute("VACUUM INTO ?", [copy := str(tmp_path / "copy.db")])

    with Server(tmp_path / "other") as other:
        assert other.start("--archive", copy).whole("s") == before


def test_following_goes_on_while_postgres_is_down_and_nothing_is_lost(redis_server, postgres, tmp_path):
    flags = "--redis", redis_server.url, "--archive", postgres.new_database()
    with Server(tmp_path, "gateway") as gateway, Server(tmp_path, "worker") as worker:
        gateway.start(*flags).post(*work("old"))
        worker.start(*flags).wait_until(lambda: gateway.session("old"), "it is folded")
        worker.stop()
        redis_server.client.flushall()
        postgres.stop()
        try:
            worker.start(*flags)
            gateway.post(*run("old", "more", "ls"), turn_end("old"), *work("new", days=0))
            gateway.settled("new", 2)
            listed, found = gateway.get("sessions"), gateway.get("search", q="econnrefused")
            assert "cannot be reached" in listed["incomplete"]
            assert "cannot be reached" in found["incomplete"]
            assert [hit["session_id"] for hit in found["hits"]] == ["new"]
            assert gateway.http.get("/api/v1/sessions/unknown").status_code == 503
            assert gateway.is_ready()
            doctor = followspot(tmp_path, "doctor", "--no-discover", "--to", gateway.url)
            assert doctor.returncode == 1
            assert "cannot be reached" in doctor.stdout
            assert "hunter2" not in doctor.stdout
        finally:
            postgres.start()
        archived(gateway, 2)
        eventually(lambda: trouble_of(gateway) is None)
        worker.stop()
        redis_server.client.flushall()
        gateway.settled("old", 3)


def test_a_damaged_archive_is_named_and_left_alone(own_server):
    own_server.data_dir.mkdir()
    (own_server.data_dir / "archive.db").write_bytes(damaged := random.Random(1).randbytes(8192))

    own_server.start().post(*work("s"))

    own_server.settled("s", 2)
    assert "is damaged" in trouble_of(own_server)
    own_server.stop()
    assert (own_server.data_dir / "archive.db").read_bytes() == damaged
    (own_server.data_dir / "archive.db").unlink()
    archived(own_server.start(), 1)


def test_a_full_disk_stops_only_archiving_which_goes_on_by_itself(own_server, redis_server):
    """A limit on the size of the server's files fails its writes as a full disk does."""
    own_server.start("--redis", redis_server.url)
    archived(own_server, 0)
    limit = [program("prlimit"), f"--pid={own_server.popen.pid}"]
    subprocess.run([*limit, "--fsize=300000:unlimited"], check=True)

    own_server.post(*run("s", "c1", output=random.Random(1).randbytes(500_000).hex()), turn_end("s"))

    assert "archive.db cannot be" in eventually(lambda: trouble_of(own_server))
    assert own_server.metric("followspot_archive_failing") == 1
    own_server.post(*work("next"))
    own_server.settled("next", 2)
    subprocess.run([*limit, "--fsize=unlimited"], check=True)
    archived(own_server, 2)
    eventually(lambda: trouble_of(own_server) is None)


def test_kills_while_importing_archiving_and_evicting_lose_and_double_nothing(own_server, redis_server, tmp_path):
    flags, redis = ("--redis", redis_server.url, "--watch", tmp_path / "logs", "--keep-mb", "0.01"), redis_server.client
    for number in range(150):
        record(tmp_path / "logs", f"file{number}", work(f"file{number}"))
    with Server(tmp_path, "gateway") as gateway:
        gateway.start("--redis", redis_server.url).post(*(one for number in range(300) for one in work(f"s{number}")))

    def stored():
        with closing(sqlite3.connect(own_server.data_dir / "archive.db")) as database:
            return [one for (one,) in database.execute("SELECT id FROM sessions")]

    for moment in (
        lambda: any(one.startswith(b"file") for one in stored()),
        lambda: any(one.startswith(b"s") for one in stored()),
        lambda: redis.hlen("followspot:sessions") < 300,
    ):
        own_server.start(*flags).wait_until(moment, "it is at work")
        own_server.stop(signal.SIGKILL)

    own_server.start(*flags)
    archived(own_server, 450)
    own_server.stop()
    own_server.start(*flags)  # so that retention runs now
    eventually(lambda: redis.hlen("followspot:sessions") == 0)
    sessions = own_server.rows("sessions")
    assert len({session["id"] for session in sessions}) == len(sessions) == 450
    assert {(session["counts"]["actions"], session["counts"]["feed"]) for session in sessions} == {(2, 3)}
    assert len(own_server.rows("sessions", q="pytest")) == 450
    assert len(own_server.get("search", q="econnrefused", limit=1000)["hits"]) == 450


def test_with_no_archive_it_keeps_and_searches_what_redis_has(own_server):
    own_server.start("--archive", "none").post(*work("s"))
    own_server.settled("s", 2)
    assert own_server.get("search", q="econnrefused")["hits"][0]["action_id"] == "test"
    status = own_server.get("status")
    own_server.stop()

    assert (status["archive"], status["keep"]["days"]) == (None, 30)
    assert not (own_server.data_dir / "archive.db").exists()

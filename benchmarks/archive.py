"""The archive's size and speed. Run it as `python -m benchmarks.archive [FOLDER]`.

With a folder of transcripts it imports them, several times over with `--copies`, and searches and opens them.
With `--sessions` it lists that many small generated sessions.
"""

import argparse
import os
import re
import statistics
import time
from pathlib import Path

import msgspec

from benchmarks.figures import milliseconds, print_table, verify
from benchmarks.serving import scratch_server
from benchmarks.usage import usage_of
from followspot.archive.folding import fold_onto
from followspot.archive.packing import pack
from followspot.archive.sessions import Write, open_archive
from followspot.events import Event
from followspot.fold.settings import FoldSettings
from followspot.store.snapshot import Snapshot
from tests.fleet.crowd import Crowd
from tests.support.server import session_path

_DAY = 24 * 60 * 60
_UUID = re.compile(rb"[0-9a-f]{4}([0-9a-f]{4}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_TEMPLATES = 500
_REST = 15
_FILTERS = [
    {},
    {"sort": "attention", "fold": True},
    {"agent": "codex", "project": "shop"},
    {"verdict": "failing"},
    {"label": "team=web"},
    {"since": "30d", "until": "7d"},
    {"file": "queue/cart.py"},
    {"q": "cargo test"},
    {"page": 50_000},
]


def copy_transcripts(source, target, copies):
    """Each copy gets UUIDs of its own, and so sessions of its own. Returns the bytes written."""
    size = 0
    for path in sorted(source.rglob("*.jsonl")):
        text, name = path.read_bytes(), os.fsencode(path.relative_to(source))
        for number in range(copies):
            own = b"%04x\\1" % number
            copy = target / str(number) / os.fsdecode(_UUID.sub(own, name) if number else name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            size += copy.write_bytes(_UUID.sub(own, text) if number else text)
            os.utime(copy, (time.time() - _DAY,) * 2)
    return size


def timed(server, work):
    """Returns the seconds that it took, and the server's CPU seconds."""
    cpu, began = usage_of(server.popen.pid).cpu, time.monotonic()
    work()
    return time.monotonic() - began, usage_of(server.popen.pid).cpu - cpu


def row(name, samples):
    return name, *(milliseconds(statistics.median(column)) for column in zip(*samples, strict=True))


def start(server, *flags):
    server.stop()
    began = time.monotonic()
    server.start(*flags)
    return time.monotonic() - began, usage_of(server.popen.pid).cpu


def first_hit(server, phrase):
    with server.http.stream("GET", "/api/v1/search", params={"q": phrase, "stream": True}) as answer:
        verify(f"Hits in the first line for {phrase!r}", b'"session_id"' in next(answer.iter_bytes()), 1)


def open_session(server, session_id):
    """As the page does: the document with its snapshot, and the outline."""
    for path in ("/" + session_path(session_id), "/page/" + session_path(session_id, "/outline")):
        server.http.get(path).raise_for_status()


def measure_history(source, copies, phrase):
    with scratch_server() as server:
        folder = server.home / "logs"
        folder.mkdir()
        rows = [row("Start with no history", [start(server, "--watch", folder) for _ in range(3)])]
        server.stop()
        size, files, peak = copy_transcripts(source, folder, copies), len([*folder.rglob("*.jsonl")]), 0
        began = time.monotonic()
        server.start("--watch", folder)
        while server.get("status")["sources"]["imported"]["files_done"] < files:
            peak = max(peak, usage_of(server.popen.pid).memory_mb)
            time.sleep(0.5)
        took = time.monotonic() - began
        time.sleep(_REST)
        status, rested = server.get("status"), usage_of(server.popen.pid)
        verify("Sessions in the archive", status["archive"]["sessions"], status["sessions"])
        disk = sum(file.stat().st_size for file in server.data_dir.rglob("*") if file.is_file())
        rows += [
            (
                f"Import of {size / 1e6:,.0f} MB in {status['sessions']:,} sessions",
                f"{took:.1f} s",
                f"{rested.cpu:.1f} s",
            ),
            ("Memory of all processes: peak, and at rest", f"{peak:.0f} MB, {rested.memory_mb:.0f} MB", ""),
            ("The data folder", f"{disk / 1e6:,.0f} MB", ""),
            row("Start with that history", [start(server, "--watch", folder) for _ in range(3)]),
            row(f"First hit for `{phrase}`", [timed(server, lambda: first_hit(server, phrase)) for _ in range(5)]),
            row("Its first 100 hits", [timed(server, lambda: server.get("search", q=phrase)) for _ in range(5)]),
        ]
        for name, reads in (("A whole search, for what is nowhere", False), ("The same with reads", True)):
            rows.append(
                row(
                    name,
                    [
                        timed(server, lambda r=reads: server.get("search", q="\u2603 nowhere", reads=r))
                        for _ in range(3)
                    ],
                )
            )
        by_size = sorted(server.rows("sessions"), key=lambda session: session["counts"]["feed"])
        for name, one in (("median", by_size[len(by_size) // 2]), ("longest", by_size[-1])):
            opening = timed(server, lambda one=one: open_session(server, one["id"]))
            rows.append(row(f"Opening the {name} session, of {one['counts']['feed']:,} rows", [opening]))
        print_table(("Measure", "Result", "CPU"), rows)


def fill(address, sessions):
    """Folds a few sessions, and stores each under many ids, spread over a year."""
    archive, crowd, now = open_archive(address), Crowd(), time.time()
    histories = (msgspec.convert(crowd.history("s", now, 12), list[Event]) for _ in range(_TEMPLATES))
    templates = [fold_onto(Snapshot(b"", now, 1), "s", events, now, FoldSettings()) for events in histories]
    for first in range(0, sessions, _TEMPLATES):
        writes = []
        for number, (snapshot, changes, entries) in zip(range(first, sessions), templates, strict=False):
            ended = now - 365 * _DAY * (1 - number / sessions)
            session = msgspec.structs.replace(changes.session, id=f"{number:036}", started=ended - 240, updated=ended)
            writes.append(
                Write(pack(Snapshot(msgspec.json.encode(session), now, 1, snapshot.rows, snapshot.entries), entries))
            )
        archive.store(writes)
    archive.close()


def measure_lists(sessions):
    with scratch_server() as server:
        server.start().get("sessions")
        empty = usage_of(server.popen.pid).memory_mb
        fill(str(server.data_dir / "archive.db"), sessions)
        verify("Sessions", server.get("status")["sessions"], sessions)
        rows = []
        for route, filters in [*(("sessions", one) for one in _FILTERS), ("red-actions", {}), ("fleet", {})]:
            samples = []
            for _ in range(3):
                server.get("sessions", session="another query, so that nothing is cached")
                samples.append(timed(server, lambda route=route, filters=filters: server.get(route, **filters)))
            rows.append(row(f"`{route}?{'&'.join(f'{name}={value}' for name, value in filters.items())}`", samples))
        rows.append(
            ("Memory with none, and with all", f"{empty:.0f} MB, {usage_of(server.popen.pid).memory_mb:.0f} MB", "")
        )
        print_table((f"With {sessions:,} sessions", "Result", "CPU"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="transcripts, as *.jsonl at any depth")
    parser.add_argument("--copies", type=int, default=1, help="how many times over to import them")
    parser.add_argument("--phrase", default="no such file", help="a phrase that they have")
    parser.add_argument("--sessions", type=int, default=0, help="how many generated sessions to list")
    arguments = parser.parse_args()
    if not (arguments.folder or arguments.sessions):
        parser.error("give a folder, --sessions, or both")
    if arguments.folder:
        measure_history(arguments.folder, arguments.copies, arguments.phrase)
    if arguments.sessions:
        measure_lists(arguments.sessions)


if __name__ == "__main__":
    main()

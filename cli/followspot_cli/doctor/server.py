"""The checks of a running server, from what it says of itself."""

from collections.abc import Iterator

import httpx
import msgspec

from followspot import limits
from followspot.rows import DestinationRow
from followspot.util.text import counted
from followspot_cli.doctor.findings import NO_DESTINATIONS, Finding
from followspot_cli.remote.address import Remote
from followspot_cli.remote.http import client_for, refused, unreachable
from followspot_ui.routes.health import Status

_LONG_BACKLOG = 1000


class _Destinations(msgspec.Struct):
    destinations: list[DestinationRow]


def ask(remote: Remote) -> tuple[Status, list[DestinationRow] | None]:
    """Fetches the server's status and destinations. The latter are None while it cannot read Redis."""
    with client_for(remote, timeout=20) as client:
        try:
            status, listed = client.get("/api/v1/status"), client.get("/api/v1/destinations")
        except httpx.HTTPError as error:
            raise unreachable(remote, error) from None
    try:
        rows = msgspec.json.decode(listed.content, type=_Destinations).destinations if listed.is_success else None
        return msgspec.json.decode(status.content, type=Status), rows
    except msgspec.DecodeError:
        raise refused(remote, status) from None


def health(remote: Remote, status: Status) -> Iterator[Finding]:
    yield Finding("ok", f"followspot {status.version} runs at {remote.url}")
    if status.trouble:
        yield Finding("problem", status.trouble, "Senders are told to wait. It goes on by itself once that is mended.")
    if status.sessions is None or status.swept is None:
        return
    memory = f"; Redis takes {status.redis_bytes / limits.MIB:,.0f} MiB" if status.redis_bytes else ""
    yield Finding("ok", f"it holds {counted(status.sessions, 'session')}{memory}")
    if removed := status.swept.by_age + status.swept.by_budget:
        advice = "See --keep-days, and " + ("--archive-mb." if status.archive else "--keep-mb.")
        yield Finding("note", f"retention has removed {counted(removed, 'idle session')}", advice)


def archive(status: Status) -> Iterator[Finding]:
    if (found := status.archive) is None:
        yield Finding("note", "there is none, so what leaves Redis is gone", "--archive names one.")
    elif found.trouble:
        advice = "Live sessions are followed meanwhile, and none leaves Redis before it is archived."
        yield Finding("problem", found.trouble, advice)
    else:
        size = f"{(found.bytes or 0) / limits.MIB:,.0f} MiB"
        yield Finding("ok", f"{found.address} holds {counted(found.sessions or 0, 'session')}, in {size}")


def log(status: Status) -> Iterator[Finding]:
    if status.backlog is None:
        yield Finding("problem", "it cannot be read")
        return
    fact = f"{counted(status.backlog, 'record')} waiting in {status.log}"
    advice = "Check that a worker is running; on Kafka, add workers."
    yield Finding("ok", fact) if status.backlog < _LONG_BACKLOG else Finding("problem", fact, advice)
    for record in status.set_aside:
        advice = "Mend the producer." if record.sample else "The stream went on without it."
        yield Finding("note", f"set aside from {record.origin}: {record.reason}", advice)


def skipped(status: Status) -> Iterator[Finding]:
    if (sources := status.sources) is None:
        yield Finding("ok", "this server follows no files")
        return
    for root in sources.roots:
        if root.polled and root.exists:
            advice = "Changes there show late. On Linux, raise fs.inotify.max_user_watches and max_user_instances."
            yield Finding("note", f"the system does not report changes in {root.path}", advice)
    if sources.importing:
        yield Finding("note", f"{counted(sources.importing, 'file')} still to import")
    if sources.unknown:
        advice = "Agents add kinds of record, mostly harmless. If actions are missing, upgrade followspot."
        yield Finding("note", f"{counted(sources.unknown, 'record')} of an unknown kind", advice)
    for skip in sources.latest_skips:
        yield Finding("note", str(skip))
    advice = "The rest of each file was read. `followspot report FILE` lists all that it skips."
    fact = f"{counted(sources.skipped, 'line')} skipped since the start"
    yield Finding("note", fact, advice) if sources.skipped else Finding("ok", fact)


def delivery(destinations: list[DestinationRow]) -> Iterator[Finding]:
    for one in destinations:
        tally = f"{one.name}: {one.sent:,} sent, {one.waiting:,} waiting, {one.dropped:,} dropped"
        advice = "Check the address and the receiver, then `followspot alerts test`."
        yield Finding("problem", f"{tally}; {one.error}", advice) if one.error else Finding("ok", tally)
    if not destinations:
        yield NO_DESTINATIONS

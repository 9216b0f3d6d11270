"""The checks of this machine, which need no server."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from redis.exceptions import RedisError

from followspot import limits
from followspot.alerts.routing import Routing
from followspot.errors import FollowspotError
from followspot.sources.files.discovery import Root, discover
from followspot.store import format as stored_format
from followspot.store.redis.connection import Connection, explain
from followspot.store.redis.install import installed
from followspot.store.redis.journal import Journal
from followspot.util.text import counted
from followspot_cli.config.settings import Settings, expanded
from followspot_cli.doctor.findings import NO_DESTINATIONS, Finding
from followspot_cli.doctor.recordings import blind_spots

_LITTLE_DISK = 500 * limits.MIB


def agent_folders(settings: Settings) -> Iterator[Finding]:
    for path in map(expanded, settings.watch):
        if path.exists():
            yield from _folder(Root(path))
        else:
            yield Finding("problem", f"{path} is missing", "Correct --watch.")
    if settings.no_discover:
        yield Finding("note", "discovery is off")
        return
    roots = discover(Path.home(), os.environ, settings.history_days)
    present = [root for root in roots if os.path.exists(root.path)]  # noqa: PTH110 - it never raises
    for root in present:
        yield from _folder(root)
    for agent in dict.fromkeys(root.agent for root in roots):
        if all(root.agent != agent for root in present):
            places = " or ".join(str(root.path) for root in roots if root.agent == agent)
            yield Finding("note", f"{agent}: nothing at {places}")
    if not present:
        yield Finding("note", "no agent has run here", "Folders are picked up as they appear; --watch adds others.")


def _folder(root: Root) -> Iterator[Finding]:
    name = f"{root.agent}: {root.path}" if root.agent else str(root.path)
    if not os.access(root.path, os.R_OK):
        yield Finding("problem", f"{name} cannot be read", "Run followspot as the user who runs the agent.")
        return
    yield Finding("ok", f"{name}, {counted(sum(1 for _ in root.files()), 'recording')}")
    yield from blind_spots(root)


def own_redis(settings: Settings) -> Iterator[Finding]:
    if program := installed(settings.cache_path):
        yield Finding("ok", f"followspot runs its own, {program}")
        yield from _journal(Journal(settings.data_path / "redis"), program)
    else:
        advice = "The first start fetches conda-forge's build. Offline, install redis-server or give --redis URL."
        yield Finding("note", "none is installed", advice)
    folder = settings.data_path
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield Finding("problem", f"the data folder {folder} cannot be written", "Give another --data-dir.")
        return
    free = shutil.disk_usage(nearest).free
    fact = f"the data folder is {folder}, with {free // limits.MIB:,} MiB free"
    yield Finding("ok", fact) if free > _LITTLE_DISK else Finding("problem", fact, "Make room on that disk.")


def _journal(journal: Journal, program: Path) -> Iterator[Finding]:
    try:
        if damaged := journal.damaged_file():
            yield Finding("problem", f"its journal {damaged} is damaged, so it cannot start", journal.recipe(program))
        elif journal.zeros_at_end():
            advice = "The next start cuts them off, and keeps a copy of the file."
            yield Finding("note", "its journal ends in zeros, as after a power cut", advice)
    except OSError as error:
        yield Finding("problem", f"its journal cannot be read: {error}", "Check the data folder, or restore a backup.")


async def named_redis(url: str) -> list[Finding]:
    async with Connection(url) as connection:
        try:
            await connection.check_writable()
            await stored_format.refuse_newer(connection)
            warnings = await connection.unsafe_settings()
        except RedisError as error:
            return [Finding("problem", f"{connection.address}: {explain(error)}", "Check --redis, and the server.")]
        except FollowspotError as error:
            return [Finding("problem", str(error))]
        return [Finding("ok", f"{connection.address} takes writes"), *(Finding("problem", one) for one in warnings)]


def configured_destinations(settings: Settings) -> Iterator[Finding]:
    try:
        destinations = Routing(settings.alerts, settings.notify, settings.rules).destinations
    except FollowspotError as error:
        yield Finding("problem", str(error))
        return
    for destination in destinations:
        yield Finding("ok", f"{destination.name} is set up", "`followspot alerts test` sends it a trial notice.")
    if caveat := settings.alerts.signing_caveat():
        yield Finding("note", caveat)
    if not destinations:
        yield NO_DESTINATIONS

"""Puts the parts together. `serve`, `worker` and `gateway` differ only in which of them they take."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlsplit

import click
from msgspec.structs import replace

from followspot.alerts.dispatcher import Dispatcher
from followspot.archive.archiver import Archiver
from followspot.archive.reader import ArchiveStore
from followspot.archive.restoring import known_removals, restore_awaited
from followspot.ask.log import QuestionLog
from followspot.errors import FollowspotError
from followspot.fleet.query.overview import Overview
from followspot.log.deletions import Deletions
from followspot.log.intake import Intake
from followspot.masking import Masker
from followspot.sources.files.discovery import Root, discover
from followspot.sources.files.snapshots import Snapshots
from followspot.sources.follow.tailer import Tailer
from followspot.store.bookmarks import StoredBookmarks
from followspot.store.reader import Store
from followspot.store.wakeups import Wakeups
from followspot.util.cores import usable_cores
from followspot.util.gc_tuning import freeze_heap
from followspot.worker.importer import Importer, ImportSettings
from followspot.worker.offload import Offload
from followspot.worker.runner import Worker
from followspot_cli.config.settings import Settings, expanded
from followspot_cli.import_log import log_import
from followspot_cli.lifetime import in_background, run_until_stopped
from followspot_cli.logs import set_up_logging
from followspot_cli.remote.address import ADDRESS_FILE, address_of, tokens_of
from followspot_cli.server.backend import Backend, open_backend
from followspot_cli.server.invocation import invocation_of
from followspot_cli.server.worker import loop_for, set_up_offload
from followspot_ui.app import create_app, create_shortcut, gateway_routes
from followspot_ui.auth.origins import Site, is_loopback
from followspot_ui.auth.tokens import ROLES, Tokens
from followspot_ui.http.server import listen, serving
from followspot_ui.routes import health
from followspot_ui.services import Services

if TYPE_CHECKING:
    from followspot.ask.asker import Asker

logger = logging.getLogger(__name__)


class Parts(NamedTuple):
    worker: bool
    gateway: bool
    listens: bool = True
    """A worker listens only for its health and metrics."""


WHOLE = Parts(worker=True, gateway=True)


def run(settings: Settings, parts: Parts) -> None:
    async def forever() -> None:
        async with running(settings, parts):
            await asyncio.Event().wait()

    run_until_stopped(forever())


@asynccontextmanager
async def running(settings: Settings, parts: Parts) -> AsyncIterator[Intake]:
    """Runs the parts, and ends them in reverse order. Mistakes in the settings are found before any starts."""
    set_up_logging(settings)
    if parts != WHOLE and not settings.redis:
        raise FollowspotError("workers and gateways share one Redis: give --redis URL, or run `followspot serve`")
    if parts != WHOLE and not settings.archive:  # they share no folder
        settings = replace(settings, archive="none")
    _check_model(settings)
    site = Site(settings.public_url, [settings.host, *settings.allow_host], settings.allow_origin)
    masker, tokens, roots = Masker(settings.secret_pattern), tokens_of(settings), _roots(settings, parts)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(settings.host, settings.port)) if parts.listens else None
        address = address_of(settings.host, listener.getsockname()[1] if listener else settings.port)
        if listener:
            _prepare_data_folder(settings, tokens)
        backend = await stack.enter_async_context(open_backend(settings, folding=parts.worker))
        deletions = Deletions(backend.connection, partial(known_removals, backend.archive) if backend.archive else None)
        intake = Intake(backend.log, settings.max_backlog, masker if settings.redact else None, deletions)
        wakeups = Wakeups(backend.connection)
        worker = None
        if parts.worker:
            worker = await stack.enter_async_context(_working(settings, parts, backend, masker, address, wakeups))
        tailer = (
            await stack.enter_async_context(_following(settings, roots, backend, intake, masker)) if roots else None
        )
        await stack.enter_async_context(in_background(wakeups.run()))
        if listener:
            services = Services(
                ArchiveStore(backend.connection, backend.archive) if backend.archive else Store(backend.connection),
                intake,
                wakeups,
                Overview(backend.connection, site.prefix, backend.archive),
                backend.archive,
                settings.keep,
                settings.fold,
                masker,
                await stack.enter_async_context(_asking(settings, backend, masker)),
                invocation_of(settings),
                sources=lambda: tailer.status() if tailer else None,
                trouble=lambda: (worker.trouble if worker else None) or (tailer.trouble if tailer else None),
            )
            routes = gateway_routes(site.prefix) if parts.gateway else health.routes
            shortcut = create_shortcut(services, tokens, site) if parts.gateway else None
            await stack.enter_async_context(serving(create_app(routes, services, tokens, site), listener, shortcut))
        if parts.gateway:
            _announce(settings, tokens, address, opens=parts == WHOLE and not settings.no_open)
        else:
            logger.info("the worker has started")
        freeze_heap()
        yield intake


@asynccontextmanager
async def _asking(settings: Settings, backend: Backend, masker: Masker) -> AsyncIterator["Asker | None"]:
    if not settings.model_url:
        yield None
        return
    from followspot.ask.asker import Asker  # only now, since these bring httpx
    from followspot.ask.model import Model

    is_local = is_loopback(urlsplit(settings.model_url).hostname or "")
    model = Model(settings.model_url, settings.model, settings.model_key, is_local=is_local)
    async with aclosing(Asker(model, QuestionLog(backend.connection), settings.ask, settings.prices, masker)) as asker:
        yield asker


@asynccontextmanager
async def _working(
    settings: Settings, parts: Parts, backend: Backend, masker: Masker, address: str, wakeups: Wakeups
) -> AsyncIterator[Worker]:
    connection, public_url = backend.connection, settings.public_url.rstrip("/") or address
    dispatcher = Dispatcher(connection.redis, connection.keys, settings.alerts, settings.notify, public_url, masker)
    # Only `serve` shares its core with sockets. A child cannot read Kafka's partitions, which are this process's.
    can_offload = parts.gateway and not settings.kafka and usable_cores() > 1
    offload = Offload(partial(set_up_offload, settings, connection.url)) if can_offload else None
    worker = Worker(loop_for(settings, connection, backend.log, backend.archive), offload)
    jobs = [worker.run(), dispatcher.run()]
    async with AsyncExitStack() as stack:
        if archive := backend.archive:
            archiver = Archiver(archive, connection, settings.keep, settings.fold, backend.log.assigned)
            jobs += archiver.run(wakeups), restore_awaited(archive, connection, backend.log)
            stack.push_async_callback(archiver.finish)
        if offload:
            stack.push_async_callback(offload.stop)
        async with in_background(*jobs):
            yield worker


@asynccontextmanager
async def _following(
    settings: Settings, roots: list[Root], backend: Backend, intake: Intake, masker: Masker
) -> AsyncIterator[Tailer]:
    snapshots, importer = _snapshots(settings), None
    if archive := settings.archive_address:
        masking = masker if settings.redact else None
        importer = Importer(
            ImportSettings(archive, backend.connection.url, settings.fold, masking, snapshots), usable_cores()
        )
    tailer = Tailer(roots, intake, StoredBookmarks(backend.connection), snapshots, importer)
    async with in_background(tailer.run(), log_import(tailer), *([importer.run()] if importer else [])):
        yield tailer


def _check_model(settings: Settings) -> None:
    if bool(settings.model_url) != bool(settings.model):
        raise FollowspotError("Ask needs both --model-url and --model")
    if settings.model_url:
        from followspot.alerts.senders.http import is_usable

        if not (settings.model_url.startswith(("http://", "https://")) and is_usable(settings.model_url)):
            raise FollowspotError("--model-url must be an address such as http://127.0.0.1:8080/v1")
    if not (settings.model_key.isascii() and settings.model_key.isprintable()):
        raise FollowspotError("FOLLOWSPOT_MODEL_KEY has characters that cannot be sent")


def _roots(settings: Settings, parts: Parts) -> list[Root]:
    named = [expanded(path) for path in settings.watch] if parts.gateway else []
    if missing := [path for path in named if not path.exists()]:
        raise FollowspotError(f"--watch {missing[0]}: there is no such file or folder")
    discovering = parts == WHOLE and not settings.no_discover
    return [*map(Root, named), *(discover(Path.home(), os.environ, settings.days_to_import) if discovering else ())]


def _snapshots(settings: Settings) -> Snapshots | None:
    """The cache of parser state. There is none with --redact, since a snapshot may hold a recording's text."""
    return None if settings.redact else Snapshots(settings.data_path / "snapshots")


def _prepare_data_folder(settings: Settings, tokens: Tokens) -> None:
    """Makes the data folder. Tokens are made only beside a main one that is, so given tokens need no folder."""
    try:
        if not (settings.redis and settings.token):
            settings.data_path.mkdir(mode=0o700, parents=True, exist_ok=True)
            for role in ROLES:
                tokens.of(role)
    except OSError as error:
        raise FollowspotError(f"cannot use the data folder {settings.data_path}: {error.strerror}") from None


def _announce(settings: Settings, tokens: Tokens, address: str, opens: bool) -> None:
    if not is_loopback(settings.host) and not settings.public_url.lower().startswith("https:"):
        logger.warning(
            "listening beyond loopback without TLS: tokens and sessions cross the network in the clear. "
            "Put a TLS proxy in front, and give its address as --public-url"
        )
    with suppress(OSError):
        (settings.data_path / ADDRESS_FILE).write_text(address + "\n", "utf-8")
    page = f"{settings.public_url.rstrip('/') or address}/"
    signed_in = f"{page}?token={quote(tokens.of('main'), safe='')}"
    # Output that is no terminal is often a log, and whoever gave the token does not need to be told it.
    is_shown = sys.stdout.isatty() or (not tokens.is_given("main") and "JOURNAL_STREAM" not in os.environ)
    click.echo(f"followspot is at {signed_in if is_shown else page}")
    if opens and _has_a_screen():
        threading.Thread(target=click.launch, args=[signed_in], daemon=True).start()


def _has_a_screen() -> bool:
    return sys.platform != "linux" or any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY"))

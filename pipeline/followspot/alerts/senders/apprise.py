"""Slack, Telegram, mail, ntfy and the rest, through Apprise."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from hashlib import sha256
from typing import Any, cast

import apprise
import requests

from followspot.alerts.notices import Notice, Summary
from followspot.alerts.senders.base import Attempt, Undelivered
from followspot.alerts.senders.format import wording_of
from followspot.alerts.senders.http import refusal_of

_ASSET = apprise.AppriseAsset(app_id="followspot", app_desc="followspot", async_mode=False)

_refusals: ContextVar[list[Undelivered]] = ContextVar("refusals")
_plain_send = requests.Session.send


def _send_and_note_refusal(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> Any:
    answer = _plain_send(session, request, **options)
    if not answer.ok:
        _refusals.get([]).append(refusal_of(answer.status_code, answer.headers.get("Retry-After", "")))
    return answer


# Apprise tells only whether it succeeded. It is the one user of `requests` here, so we read the answers there.
requests.Session.send = _send_and_note_refusal  # type: ignore[method-assign,assignment]
logging.getLogger("apprise").disabled = True  # its warnings quote addresses


def is_known(address: str) -> bool:
    return apprise.Apprise.instantiate(address) is not None


class AppriseSender:
    """Sends notices as text to one Apprise address, which may have several recipients."""

    def __init__(self, address: str) -> None:
        self._service = cast(Any, apprise.Apprise.instantiate(address, asset=_ASSET))
        if self._service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # the default, which sends any length
            self._service.overflow_mode = apprise.OverflowMode.TRUNCATE
        # Apprise blocks. With a thread of its own, a dead service holds up nothing else.
        self._thread = ThreadPoolExecutor(1, "apprise")

    async def send(self, news: Notice | Summary, attempt: Attempt) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._notify, news, attempt)

    async def aclose(self) -> None:
        self._thread.shutdown(wait=False)

    def _notify(self, news: Notice | Summary, attempt: Attempt) -> None:
        is_split = self._service.overflow_mode == apprise.OverflowMode.SPLIT
        title, body = wording_of(news, None if is_split else self._service.body_maxlen)
        tone = apprise.NotifyType.SUCCESS if news.state == "resolved" else apprise.NotifyType.FAILURE
        self._track_recipients(attempt.reached)
        _refusals.set(refusals := list[Undelivered]())
        attempt.last_check()
        with apprise.Apprise(self._service).notify(body, title, tone, apprise.NotifyFormat.TEXT) as delivered:
            if not delivered:
                raise _failure(refusals, is_partial=bool(attempt.reached))

    def _track_recipients(self, reached: set[str]) -> None:
        """Makes the service skip those in `reached`, and add to it. By itself it remembers only within one call."""

        def digest(recipient: object, per_message: bool = False) -> str:
            return sha256(repr(self._service._slot(recipient, per_message)).encode()).hexdigest()[:16]

        self._service.is_delivered = lambda *which, **how: digest(*which, **how) in reached
        self._service.mark_delivered = lambda *which, **how: reached.add(digest(*which, **how))


def _failure(refusals: list[Undelivered], is_partial: bool) -> Undelivered:
    """The error for a failed send. None is for good, since a sign-in may have been refused, and not the notice."""
    if limits := [refusal for refusal in refusals if refusal.is_rate_limit]:
        return max(limits, key=lambda refusal: refusal.retry_after)
    reason = str(refusals[-1]) if refusals else "the service could not be reached, or refused the notice"
    if is_partial:
        return Undelivered(f"only some of the recipients have it: {reason}", partial=True)
    return Undelivered(reason, suspect=True)

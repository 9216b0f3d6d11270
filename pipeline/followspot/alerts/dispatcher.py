"""The dispatcher, which sends notices from the outboxes. A crash can repeat a send, with the same id."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing
from itertools import takewhile
from typing import Any

from redis.exceptions import RedisError

from followspot import metrics
from followspot.alerts.destinations import Destination, destinations_of, sender_for
from followspot.alerts.keys import AlertKeys
from followspot.alerts.lease import Lapsed
from followspot.alerts.notices import Notice, Summary, Ticket
from followspot.alerts.outbox import DeliveryState, Outbox
from followspot.alerts.registry import register
from followspot.alerts.senders.base import RESEND_EVERY, Attempt, Sender, Undelivered
from followspot.alerts.settings import AlertSettings
from followspot.alerts.storm import StormCap
from followspot.fold.alerting.rules import seconds
from followspot.masking import Masker
from followspot.store.keys import Keys
from followspot.util.retry import backoff, retry

logger = logging.getLogger(__name__)

_REDIS_PAUSE = 0.5
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30
_LARGEST_SUMMARY = 5000
_SETBACKS_BEFORE_OVERTAKING = 5
_TRIES_FOR_THE_OTHER_RECIPIENTS = 4
_RESENT_AT_ONCE = 100


class Dispatcher:
    """Runs one delivery task for each destination, so that a dead one delays no other. Every worker has one."""

    def __init__(
        self,
        redis: Any,
        keys: Keys,
        settings: AlertSettings,
        notify: Sequence[str],
        public_url: str,
        masker: Masker | None = None,
    ) -> None:
        self._redis, self._keys = redis, AlertKeys(keys)
        self._destinations = destinations_of(settings, notify)
        if caveat := settings.signing_caveat():
            logger.warning("%s", caveat)
        self._deliveries = [
            _Delivery(destination, Outbox(redis, self._keys, destination), settings, public_url, masker or Masker())
            for destination in self._destinations
        ]

    async def run(self) -> None:
        """Delivers until cancelled."""
        await retry(lambda: register(self._redis, self._keys, self._destinations), RedisError, report=None)
        async with asyncio.TaskGroup() as tasks:
            for one in self._deliveries:
                tasks.create_task(one.run())
            await asyncio.Event().wait()


class _Delivery:
    """Delivery to one destination."""

    def __init__(
        self,
        destination: Destination,
        outbox: Outbox,
        settings: AlertSettings,
        public_url: str,
        masker: Masker,
    ) -> None:
        self._destination, self._outbox, self._settings = destination, outbox, settings
        self._public_url, self._masker = public_url, masker
        self._cap = StormCap(settings.storm_cap, seconds(settings.storm_window))
        self._resend_at = 0.0

    async def run(self) -> None:
        waiting = metrics.NOTICES_WAITING.labels(self._destination.name)
        async with aclosing(await asyncio.to_thread(sender_for, self._destination, self._settings)) as sender:
            while True:
                try:
                    waiting.set(await self._outbox.length())
                    if self._destination.keeps_state and time.monotonic() >= self._resend_at:
                        await self._resend(sender)
                    if not await self._outbox.wait():
                        continue
                    async with self._outbox.lease.held():
                        pause = await self._take_next(sender)
                except (RedisError, Lapsed):
                    pause = _REDIS_PAUSE
                await asyncio.sleep(min(pause, _LONGEST_PAUSE))

    async def _resend(self, sender: Sender) -> None:
        """Sends the open alerts again, or the destination lets them lapse. The lease keeps this before their end."""
        async with self._outbox.lease.held():
            notices = await self._outbox.held_open()
            for start in range(0, len(notices), _RESENT_AT_ONCE):
                if failure := await self._send(sender, notices[start : start + _RESENT_AT_ONCE], set()):
                    logger.warning("open alerts could not be sent to %s again: %s", self._destination.name, failure)
                    metrics.NOTICES.labels(self._destination.name, "failed").inc()
                    break
        self._resend_at = time.monotonic() + RESEND_EVERY

    async def _take_next(self, sender: Sender) -> float:
        """Deals with the head of the outbox, and says how long there is nothing more to do."""
        outbox, now = self._outbox, time.time()
        state, tickets = await outbox.state(), await outbox.tickets(1)
        if not tickets:
            return 0
        notices = await outbox.notices(tickets)
        if not notices:
            await outbox.record(state, tickets)
            return 0
        if state.retry_at is not None and now < state.retry_at:
            return state.retry_at - now
        if await self._overtake(sender, state):
            return 0
        window = state.window = self._cap.window_at(state.window, tickets[0].time)
        if self._cap.is_full(window) and not self._destination.keeps_state:
            if now < window.end:
                return window.end - now
            tickets = [*takewhile(lambda ticket: ticket.time < window.end, await outbox.tickets(_LARGEST_SUMMARY))]
            notices = await outbox.notices(tickets) if tickets else []
        if notices:
            failure = await self._try(sender, state, notices)
            state.setbacks = state.setbacks + 1 if failure and failure.suspect else 0
            if failure is None or (failure.partial and failure.for_good):
                state.window = self._cap.after_sending(window, len(notices))
            await self._record(state, tickets, notices, failure)
        return 0

    async def _overtake(self, sender: Sender, state: DeliveryState) -> bool:
        """Gives other notices every other try once the head keeps failing, so that it does not hold them up."""
        turn, is_the_heads = divmod(state.setbacks - _SETBACKS_BEFORE_OVERTAKING, 2)
        if turn < 0 or is_the_heads or not (tickets := await self._outbox.overtaker(turn)):
            return False
        if notices := await self._outbox.notices(tickets):
            state.setbacks += 1
            await self._record(state, tickets, notices, await self._try(sender, state, notices))
        else:
            await self._outbox.record(state, tickets)
        return True

    async def _record(
        self, state: DeliveryState, tickets: list[Ticket], notices: list[Notice], failure: Undelivered | None
    ) -> None:
        name = self._destination.name
        if failure is None:
            if state.error is not None:
                logger.info("notices reach %s again", name)
            state.sent += 1
            state.attempts, state.error, state.retry_at = 0, None, None
            metrics.NOTICES.labels(name, "sent").inc()
            return await self._outbox.record(state, tickets, notices)

        now, reason = time.time(), str(failure)
        is_last = failure.for_good or now >= tickets[-1].time + seconds(self._settings.give_up_after)
        if is_last or reason != state.error:
            logger.warning("a notice to %s %s: %s", name, "is dropped" if is_last else "will be tried again", reason)
        state.attempts += 1
        pause = 0 if is_last else backoff(state.attempts, _FIRST_PAUSE, _LONGEST_PAUSE)
        state.dropped += is_last
        state.error, state.retry_at = reason, now + max(pause, failure.retry_after)
        metrics.NOTICES.labels(name, "dropped" if is_last else "failed").inc()
        if is_last:
            return await self._outbox.record(state, tickets, notices, f"dropped: {reason}")
        return await self._outbox.record(state, [], notices, reason)

    async def _try(self, sender: Sender, state: DeliveryState, notices: list[Notice]) -> Undelivered | None:
        """Sends to the recipients that lack the notices. One that keeps failing must not hold up the others."""
        reached = state.reached.pop(notices[0].id, set())
        failure = await self._send(sender, notices, reached)
        if failure and failure.partial and state.attempts + 1 >= _TRIES_FOR_THE_OTHER_RECIPIENTS:
            failure.for_good = True
        elif failure and reached:
            state.reached[notices[0].id] = reached
        return failure

    async def _send(self, sender: Sender, notices: list[Notice], reached: set[str]) -> Undelivered | None:
        try:
            shown = await asyncio.to_thread(
                lambda: [one.for_outside(self._public_url, self._masker) for one in notices]
            )
            news = shown[0] if len(shown) == 1 else Summary(shown, self._public_url + "/")
            await sender.send(news, Attempt(self._outbox.lease.check, reached))
        except Lapsed:
            raise
        except Undelivered as failure:
            return failure
        except Exception as error:  # one notice must not end delivery; its message might quote the address
            return Undelivered(f"sending failed with {type(error).__name__}")
        return None

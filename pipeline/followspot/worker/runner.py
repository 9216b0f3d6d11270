"""Runs the worker's loop, here or offloaded, and reports each poll in the log and the metrics."""

import logging

from followspot import metrics
from followspot.worker.loop import Poll, WorkerLoop
from followspot.worker.offload import Offload

logger = logging.getLogger(__name__)


class Worker:
    """The long-running task around a WorkerLoop."""

    def __init__(self, loop: WorkerLoop, offload: Offload | None = None) -> None:
        self._loop, self._offload = loop, offload
        self.trouble: str | None = None
        """Why it cannot commit just now."""

    async def run(self) -> None:
        """Polls until cancelled."""
        while True:
            for poll in await self._polls():
                _count(poll)
                self._note_trouble(poll)

    async def _polls(self) -> list[Poll]:
        if self._offload is None:
            return [await self._loop.poll()]
        return await self._offload.polls(self._loop)

    def _note_trouble(self, poll: Poll) -> None:
        if poll.was_fenced:
            logger.info("a commit was fenced off; reading the cursors again")
            return
        if poll.trouble and not self.trouble:
            logger.warning("folding has stopped, and will go on by itself: %s", poll.trouble)
        elif self.trouble and not poll.trouble:
            logger.info("folding goes on")
        self.trouble = poll.trouble


def _count(poll: Poll) -> None:
    if poll.partitions is not None:
        metrics.PARTITIONS.set(poll.partitions)
    if poll.was_fenced:
        metrics.COMMITS_FENCED.inc()
    if poll.folding_seconds:
        metrics.COMMIT_TIME.observe(poll.folding_seconds)
    for tally in poll.tallies:
        metrics.EVENTS_FOLDED.inc(tally.events)
        metrics.COST.inc(max(tally.usd, 0))
        metrics.RECORDS_SET_ASIDE.inc(tally.set_aside)
        if tally.first_arrival is not None:
            metrics.LAG.observe(max(0, poll.committed_at - tally.first_arrival))
    if poll.retention:
        for reason, sessions in poll.retention.removed.items():
            metrics.SESSIONS_SWEPT.labels(reason).inc(sessions)
        if poll.retention.stored_bytes is not None:
            metrics.STORED_BYTES.set(poll.retention.stored_bytes)

"""The worker's loop. It has laps run, here or in the child that relieves it, and reports what came of them."""

import logging

from followspot import metrics
from followspot.worker.loop import Lap, Shift
from followspot.worker.offload import Relief

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, shift: Shift, relief: Relief | None = None) -> None:
        self._shift, self._relief = shift, relief
        self.trouble: str | None = None
        """Why it cannot commit just now."""

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            for lap in await self._laps():
                _count(lap)
                self._note_trouble(lap)

    async def _laps(self) -> list[Lap]:
        if self._relief is None:
            return [await self._shift.lap()]
        return await self._relief.laps(self._shift)

    def _note_trouble(self, lap: Lap) -> None:
        if lap.was_fenced:
            logger.info("a commit was fenced off; reading the cursors again")
            return
        if lap.trouble and not self.trouble:
            logger.warning("folding has stopped, and will go on by itself: %s", lap.trouble)
        elif self.trouble and not lap.trouble:
            logger.info("folding goes on")
        self.trouble = lap.trouble


def _count(lap: Lap) -> None:
    if lap.partitions is not None:
        metrics.PARTITIONS.set(lap.partitions)
    if lap.was_fenced:
        metrics.COMMITS_FENCED.inc()
    if lap.tallies:
        metrics.COMMIT_TIME.observe(lap.folding_seconds)
    for tally in lap.tallies:
        metrics.EVENTS_FOLDED.inc(tally.events)
        metrics.RECORDS_SET_ASIDE.inc(tally.set_aside)
        if tally.first_arrival is not None:
            metrics.LAG.observe(max(0, lap.committed_at - tally.first_arrival))
    if lap.retention:
        for reason, sessions in lap.retention.removed.items():
            metrics.SESSIONS_SWEPT.labels(reason).inc(sessions)
        if lap.retention.stored_bytes is not None:
            metrics.STORED_BYTES.set(lap.retention.stored_bytes)

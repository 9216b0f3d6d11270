"""Runs a long-lived command until a signal ends it, or one of its jobs fails."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

Job = Coroutine[Any, Any, None]

_SWITCH_INTERVAL = 0.001


def run_until_stopped(job: Job) -> None:
    """Runs the job. Ctrl-C or SIGTERM cancels it, so that it ends in order, and a second one ends the process."""
    # The fold runs in a thread, and at the default of 5 ms every read of a socket would wait that long for it.
    sys.setswitchinterval(_SWITCH_INTERVAL)
    with asyncio.Runner(loop_factory=_loop_factory()) as runner, suppress(asyncio.CancelledError):
        runner.run(_stoppable(job))


@asynccontextmanager
async def in_background(*jobs: Job) -> AsyncIterator[None]:
    """The jobs run while the block does. If one fails, so does the block, with the same error."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
    except BaseExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__


async def _stoppable(job: Job) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    endings = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)
        loop.call_soon_threadsafe(task.cancel)

    for ending in endings:
        signal.signal(ending, stop)
    await job


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    if sys.platform == "win32":
        return None
    import uvloop

    return uvloop.new_event_loop

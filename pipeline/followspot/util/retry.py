"""Retries with exponential backoff and jitter. Every retry in the product goes through here."""

import logging
import random
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, Retrying, retry_if_exception_type

from followspot.errors import Unavailable

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
Errors = type[Exception] | tuple[type[Exception], ...]

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 5


def backoff(failures: int, first: float = _FIRST_PAUSE, longest: float = _LONGEST_PAUSE) -> float:
    """Seconds to wait after so many failures in a row. Jitter keeps clients from all coming back at once."""
    return min(first * 2.0 ** min(failures - 1, 32), longest) * random.uniform(0.5, 1)


def _log_failure(error: Exception) -> None:
    logger.warning("%s; trying again", error)


async def retry(
    call: Callable[[], Awaitable[Value]],
    on: Errors = Unavailable,
    *,
    longest: float = _LONGEST_PAUSE,
    report: Callable[[Exception], object] | None = _log_failure,
) -> Value:
    """Awaits the call until it raises none of the errors. `report` is given the first failure only."""
    async for attempt in AsyncRetrying(**_policy(on, longest, report)):
        with attempt:
            value = await call()
    return value


def retrying(
    on: Errors = Unavailable,
    *,
    longest: float = _LONGEST_PAUSE,
    report: Callable[[Exception], object] | None = _log_failure,
    **overrides: Any,
) -> Retrying:
    """The blocking form of `retry`, which also takes Tenacity's options, such as `stop` and `sleep`."""
    return Retrying(**_policy(on, longest, report) | overrides)


def _policy(on: Errors, longest: float, report: Callable[[Exception], object] | None) -> dict[str, Any]:
    def wait(state: RetryCallState) -> float:
        asked: float = getattr(_error_of(state), "retry_after", 0)
        return asked + backoff(state.attempt_number, longest=longest)

    def before_sleep(state: RetryCallState) -> None:
        if report and state.attempt_number == 1:
            report(_error_of(state))

    return {"retry": retry_if_exception_type(on), "wait": wait, "before_sleep": before_sleep, "reraise": True}


def _error_of(state: RetryCallState) -> Exception:
    """What the attempt that has just failed raised."""
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, Exception)
    return error

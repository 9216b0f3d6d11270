"""Reads a time as a person or a program gives it."""

import math
import re
import time
from datetime import date, datetime, timedelta, tzinfo

_AGO = re.compile(r"([0-9]{1,6})([mhdw])")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}

FORMS = "a date such as 2026-05-31, an ISO time, Unix seconds, or an age such as 12h or 7d"


def parse_time(text: str, zone: tzinfo | None, *, is_end: bool = False) -> float:
    """Returns Unix seconds, or raises ValueError. A zone of None is the local one. A date ends at its last moment."""
    if ago := _AGO.fullmatch(text):
        return time.time() - int(ago[1]) * _SECONDS[ago[2]]
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", text) and math.isfinite(float(text)):
        return float(text)
    try:
        moment = datetime.fromisoformat(text)
        if is_end and _is_a_date(text):
            moment += timedelta(days=1)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (OverflowError, OSError) as error:
        raise ValueError(error) from None


def _is_a_date(text: str) -> bool:
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False

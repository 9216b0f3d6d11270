"""Prometheus Alertmanager, through its API v2.

When a session is deleted, Alertmanager is told to close its alerts. Until it has been, Redis keeps what it knows
them by: the rule, the session's id, the agent and the labels.
"""

import re
import time
from datetime import UTC, datetime
from typing import Any

import msgspec

from followspot.alerts.notices import Notice, Summary
from followspot.alerts.senders.base import RESEND_EVERY, Attempt
from followspot.alerts.senders.format import wording_of
from followspot.alerts.senders.http import Poster

_LAPSES_AFTER = 4 * RESEND_EVERY
"""As with Prometheus: an alert survives a few missed repeats, and ends by itself once we have stopped."""
_NOT_IN_A_LABEL_NAME = re.compile(r"\W", re.ASCII)
_NOT_IN_A_LABEL = re.compile(r"[^\w .:/=+,-]")


class Alertmanager(Poster):
    """Posts notices in Alertmanager's format."""

    async def send(self, news: Notice | Summary, attempt: Attempt) -> None:
        notices = news.notices if isinstance(news, Summary) else [news]
        await self.post(msgspec.json.encode([_alert_of(notice) for notice in notices]), {}, attempt)


def _alert_of(notice: Notice) -> dict[str, Any]:
    alert, wording = notice.alert, wording_of(notice)
    labels = {"label_" + _NOT_IN_A_LABEL_NAME.sub("_", name): value for name, value in alert.labels.items()} | {
        "alertname": alert.rule,
        "service": "followspot",
        "alert_id": alert.id,
        "session_id": alert.session_id,
        "agent": alert.agent or "",
    }
    end = time.time() + _LAPSES_AFTER if alert.state == "firing" else alert.updated
    return {
        # Templates put labels into messages as they are.
        "labels": {name: _NOT_IN_A_LABEL.sub("_", value) for name, value in labels.items() if value},
        "annotations": {"summary": wording.title, "description": wording.body},
        "startsAt": _rfc_3339(alert.time),
        "endsAt": _rfc_3339(max(end, alert.time)),
        "generatorURL": alert.url,
    }


def _rfc_3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()

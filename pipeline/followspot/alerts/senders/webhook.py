"""The alert as JSON, signed as the Standard Webhooks specification lays down."""

import base64
import hmac
import time
from typing import Any

import msgspec

from followspot.alerts.notices import Notice, Summary
from followspot.alerts.senders.base import Attempt
from followspot.alerts.senders.format import wording_of
from followspot.alerts.senders.http import Poster

_WIRE_FIELDS = ("id", "rule", "state", "session_id", "action_id", "command", "exit_code", "url")
_PAGE_FIELDS = ("acknowledged", "muted", "failures")
_LISTED_IN_A_SUMMARY = 500


class Webhook(Poster):
    """Posts notices to a plain webhook."""

    def __init__(self, address: str, signing_key: bytes) -> None:
        super().__init__(address)
        self._key = signing_key

    async def send(self, news: Notice | Summary, attempt: Attempt) -> None:
        fields = _of_summary(news) if isinstance(news, Summary) else _of_notice(news)
        body = msgspec.json.encode(fields | {"text": "\n".join(wording_of(news))})
        now = str(int(time.time()))
        headers = {"Webhook-Id": news.id, "Webhook-Timestamp": now}
        if self._key:
            signature = hmac.digest(self._key, f"{news.id}.{now}.".encode() + body, "sha256")
            headers["Webhook-Signature"] = "v1," + base64.b64encode(signature).decode()
        await self.post(body, headers, attempt)


def _of_notice(notice: Notice) -> dict[str, Any]:
    fields = {name: value for name, value in msgspec.structs.asdict(notice.alert).items() if name not in _PAGE_FIELDS}
    return fields if notice.output is None else fields | {"output": notice.output}


def _of_summary(summary: Summary) -> dict[str, Any]:
    """A summary's JSON. It has every field of an alert, so that a receiver needs no second schema."""
    listed = summary.notices[:_LISTED_IN_A_SUMMARY]
    return dict.fromkeys(_WIRE_FIELDS) | {
        "id": summary.id,
        "rule": "storm",
        "state": summary.state,
        "url": summary.url,
        "count": len(summary.notices),
        "alerts": [{name: getattr(notice.alert, name) for name in _WIRE_FIELDS} for notice in listed],
    }

"""Notices: one change of an alert, the summary of a storm, and the ticket that queues a notice."""

from typing import NamedTuple, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from followspot.addresses import page_path
from followspot.masking import Masker
from followspot.rows import AlertRow, AlertState

Row = TypeVar("Row", bound=Struct)

_AGENT_TEXTS = ("command", "tool", "last_words", "agent", "title", "cwd", "evidence", "claim")
_CHECK_TEXTS = ("name", "command", "evidence", "hidden_by")
_OUTPUT_LENGTH = 2000


def notice_id(alert_id: str, state: AlertState) -> str:
    return f"{alert_id}-{state}"


class Notice(Struct, frozen=True):
    """An alert as it was when it fired or resolved, with the command's output if that is wanted."""

    alert: AlertRow
    output: str | None = None

    @property
    def id(self) -> str:
        return notice_id(self.alert.id, self.alert.state)

    @property
    def state(self) -> AlertState:
        return self.alert.state

    def for_outside(self, public_url: str, masker: Masker) -> "Notice":
        """A copy to send: with a link, and with secrets masked in all that an agent wrote."""
        alert = self.alert
        shown = replace(
            _with_masked(alert, _AGENT_TEXTS, masker),
            url=public_url + page_path(alert.session_id, alert.action_id),
            labels={name: masker.for_rows.value(value, name) for name, value in alert.labels.items()},
            still_red=tuple(_with_masked(red, ("command",), masker) for red in alert.still_red),
            standing=tuple(_with_masked(failure, _CHECK_TEXTS, masker) for failure in alert.standing),
        )
        return Notice(shown, self.output and masker.text(self.output)[-_OUTPUT_LENGTH:])


def _with_masked(row: Row, fields: tuple[str, ...], masker: Masker) -> Row:
    texts = {name: getattr(row, name) for name in fields}
    return replace(row, **{name: text and masker.for_rows.text(text) for name, text in texts.items()})


class Summary(NamedTuple):
    """The notices of a storm, sent as one."""

    notices: list[Notice]
    url: str

    @property
    def id(self) -> str:
        return "storm-" + self.notices[0].id

    @property
    def state(self) -> AlertState:
        """Firing if any of its alerts still is, by the last notice of each."""
        states = {notice.alert.id: notice.state for notice in self.notices}
        return "firing" if "firing" in states.values() else "resolved"


class Ticket(NamedTuple):
    """A notice's place in an outbox. It holds nothing of the session, so a deleted one leaves no trace there."""

    notice_id: str
    time: float

    @property
    def alert_id(self) -> str:
        return self.notice_id.rpartition("-")[0]

    @property
    def resolves(self) -> bool:
        return self.notice_id == notice_id(self.alert_id, "resolved")

    @classmethod
    def parse(cls, stored: bytes) -> Self:
        notice, _, time = stored.decode().partition(" ")
        return cls(notice, float(time))

    def __str__(self) -> str:
        return f"{self.notice_id} {float(self.time)!r}"

"""The frames of the fleet's live feed. Each is the difference between what a viewer has and what it should show."""

import secrets
import time
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from followspot.fleet.query.cursors import Sent
from followspot.fleet.query.order import Order
from followspot.fleet.query.overview import Overview
from followspot.fleet.query.selection import Part, Selection
from followspot.store.filters import Query

TICK = 0.25
"""Seconds between two looks at the fleet."""

_MAX_AGE = TICK * 0.8
_CHART_MAX_AGE = 1
_ROW_LISTS = ("sessions", "alerts")

_json = msgspec.json.Encoder().encode


class Window(Struct, frozen=True):
    """The part of the list that a viewer shows."""

    start: Annotated[int, Meta(ge=0)]
    limit: Annotated[int, Meta(ge=1, le=1000)]
    hold: bool = False
    """Keeps the order as it is. Rows still change, and new sessions join at the end."""


class FleetFeed:
    """One viewer's. Any text will do as `after`: a cursor that is not known gives a snapshot."""

    def __init__(
        self, overview: Overview, query: Query, span: str, window: Window, after: str, remarks: dict[str, Any]
    ) -> None:
        """`remarks` are more fields for a snapshot."""
        self._remarks = remarks
        self.window = window
        self._overview, self._query, self._span = overview, query, span
        self._sent = overview.cursors.load(after)
        self._name, self._frames = secrets.token_hex(8), 0
        self._selection: Selection | None = None  # keeps it alive between frames
        self._shown: Order | None = None
        self._latest: Order | None = None

    async def next_frame(self) -> str | None:
        """None if nothing that the viewer shows has changed."""
        overview, is_first = self._overview, self._selection is None
        max_age = 0 if is_first else _MAX_AGE
        selection = self._selection = await overview.select(self._query, max_age)
        part, listing = await self._listing(selection, selection.order(exact=is_first))
        alerts = await overview.alerts(max_age)
        return self._frame(
            sessions=part.rows,
            alerts=alerts.rows,
            parts={
                "listing": _json(listing),
                "totals": _json(selection.totals()),
                "chart": _json(await overview.chart(self._span, 0 if is_first else _CHART_MAX_AGE)),
                "alert_listing": _json({"ids": [*alerts.rows], "firing": alerts.firing}),
                "destinations": _json(alerts.destinations),
            },
        )

    async def _listing(self, selection: Selection, latest: Order) -> tuple[Part, dict[str, Any]]:
        window, shown = self.window, self._shown
        if shown is None or not window.hold:
            shown = latest
        elif latest is not self._latest:
            known = set(shown.ids)
            if gone := {session_id for session_id in known if selection.summary(session_id) is None}:
                shown = shown.without(gone)
            shown = shown.followed_by([session_id for session_id in latest.ids if session_id not in known])
        self._shown, self._latest = shown, latest
        part = await selection.part(shown, window.start, window.limit)
        place = slice(window.start, window.start + window.limit)
        return part, {
            "start": window.start,
            "ids": [*part.rows],
            "groups": shown.groups,
            "depths": part.depths,
            "folded": {session_id: shown.folded[session_id] for session_id in part.rows if session_id in shown.folded},
            "held": shown.ids[place] != latest.ids[place] or shown.groups != latest.groups,
        }

    def _frame(self, **wanted: dict[str, bytes]) -> str | None:
        hashes = {name: {key: hash(json) for key, json in items.items()} for name, items in wanted.items()}
        before = self._sent.hashes if self._sent else None
        if hashes == before:
            return None
        changed = {
            name: {key: Raw(json) for key, json in items.items() if not before or before[name].get(key) != hash(json)}
            for name, items in wanted.items()
        }
        self._frames += 1
        self._sent = Sent(f"{self._name}-{self._frames}", hashes)
        self._overview.cursors.remember(self._sent)
        frame = {"type": "update" if before else "snapshot", "cursor": self._sent.cursor, "now": round(time.time(), 3)}
        rows = {name: [*changed[name].values()] for name in _ROW_LISTS if changed[name] or not before}
        return _json(frame | rows | changed["parts"] | ({} if before else self._remarks)).decode()

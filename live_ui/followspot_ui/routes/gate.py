"""The route that an agent's stop hook asks whether it may stop. In any doubt, it may."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from followspot.events import Id, Message
from followspot.fold.entries import Head, Note
from followspot.fold.state import HEAD, SessionState, note_key
from followspot.fold.verdict.claims import read_claims
from followspot.fold.verdict.report import verdict_of
from followspot.fold.views.objection import objection_to
from followspot.masking import Masker
from followspot.rows import FeedRow, MessageRow
from followspot.util.text import decoded
from followspot_ui.http.request_bodies import take_body
from followspot_ui.http.responses import json_response
from followspot_ui.services import Services, services

_CATCH_UP_SECONDS = 3
_LAST_ROWS = 8

_feed_row: msgspec.json.Decoder[FeedRow] = msgspec.json.Decoder(FeedRow)


class Stop(Struct):
    """An agent is about to stop, with this as its last reply."""

    session_id: Id
    reply: str


async def ask_gate(request: Request) -> Response:
    """Answers with the `reason` why the agent should go on, or with null."""
    own, reason = services(request), None
    stop = await take_body(request, _stop_in)
    if await asyncio.to_thread(read_claims, stop.reply, own.fold.checks) and await _has_caught_up(own, stop):
        message = await own.store.inspect(stop.session_id, lambda state: _objection(stop.session_id, state, own.masker))
        if message is not None:
            reason = message.text
            await own.intake.submit([message])
    return json_response({"reason": reason})


async def _has_caught_up(own: Services, stop: Stop) -> bool:
    """Waits for the reply to come by way of the agent's transcript, since all that it did comes before that."""
    forms = stop.reply.strip(), (await asyncio.to_thread(own.masker.text, stop.reply)).strip()  # as --redact stores it
    with own.wakeups.watching(stop.session_id) as changed, suppress(TimeoutError):
        async with asyncio.timeout(_CATCH_UP_SECONDS):
            while not _is_end_of(forms, await _last_row(own, stop.session_id)):
                await changed.wait()
                changed.clear()
            return True
    return False


async def _last_row(own: Services, session_id: str) -> FeedRow | None:
    """Returns the last row of the feed that is no note of the system's."""
    session = await own.store.session(session_id)
    length = session.counts.feed if session else 0
    rows = map(_feed_row.decode, await own.store.feed(session_id, range(max(length - _LAST_ROWS, 0), length)))
    own_rows = [row for row in rows if not (isinstance(row, MessageRow) and (row.housekeeping or row.role == "system"))]
    return own_rows[-1] if own_rows else None


def _is_end_of(replies: tuple[str, ...], row: FeedRow | None) -> bool:
    if not isinstance(row, MessageRow) or row.role != "assistant":
        return False
    return any(row.text.strip() in reply if row.clipped else reply.endswith(row.text.strip()) for reply in replies)


def _objection(session_id: str, state: SessionState, masker: Masker) -> Message | None:
    """Returns the message that sends the agent back. Its id is the turn's number, so a turn gets one at most."""
    if (head := state.get(HEAD, Head)) is None:
        return None
    turn = head.row.counts.turns
    message_id = f"followspot-gate-{turn}"
    if state.get(note_key(Message, message_id), Note):
        return None
    text = objection_to(masker.for_rows.value(verdict_of(state)), turn)
    return Message(session_id=session_id, id=message_id, role="system", text=text) if text else None


def _stop_in(body: bytes) -> Stop:
    try:
        return msgspec.json.decode(decoded(body), type=Stop)
    except msgspec.DecodeError as error:
        raise HTTPException(400, f"the body must have a session_id and a reply: {error}") from None


routes: list[BaseRoute] = [Route("/api/v1/gate", ask_gate, methods=["POST"])]

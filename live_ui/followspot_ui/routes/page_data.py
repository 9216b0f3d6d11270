"""What only the session page asks for. None of it is public API: it changes with the page."""

import asyncio

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from followspot.events import Message
from followspot.fold.entries import Action, Note
from followspot.fold.files.shell_changes import changes_by
from followspot.fold.files.versions import versions_of
from followspot.fold.state import SessionState, action_key, note_key
from followspot.fold.verdict.actions import command_of
from followspot.rows import ActionRow, FeedRow, MessageRow
from followspot.store.terms import LONGEST_TERM
from followspot_ui import family
from followspot_ui.http.responses import Paging, json_response
from followspot_ui.render.bodies import Body, action_body, prose_body, raw_body
from followspot_ui.render.markdown import markdown
from followspot_ui.render.net import file_body
from followspot_ui.routes.sessions import follow_session, session_of
from followspot_ui.services import services

_ROWS_AT_ONCE = 200
_SEARCH_STEP = 2000

_feed_row: msgspec.json.Decoder[FeedRow] = msgspec.json.Decoder(FeedRow)


async def follow_briefly(socket: WebSocket) -> None:
    """The session's live feed, with only those fields of its row that have changed."""
    await follow_session(socket, held={})


async def get_outline(request: Request) -> Response:
    return json_response({"outline": await services(request).store.outline(request.path_params["session_id"])})


async def get_children(request: Request) -> Response:
    store = services(request).store
    children = [await store.session(child) for child in await store.children(request.path_params["session_id"])]
    return json_response({"children": [child for child in children if child]})


async def get_family(request: Request) -> Response:
    """The action that started the session, and its subagents at any depth, each with the child that it is under."""
    store, session = services(request).store, await session_of(request)
    [start] = await family.starts_of(store, [session])
    members = (await family.descendants(store, session))[1:]
    by_place = {member.place: member for member in members}
    subagents = [
        {
            "id": subagent.id,
            "red": subagent.counts.red,
            "cost": subagent.cost,
            "child_id": (child := by_place[place[:2]]).session.id,
            "position": child.start and child.start.position,
        }
        for subagent, _, place in members
    ]
    return json_response({"started_by": start and start.id, "subagents": subagents})


async def get_next_red(request: Request) -> Response:
    """The red action that follows the position `from` in the session's family, or with `back` precedes it."""
    try:
        position = int(request.query_params.get("from", ""))
    except ValueError:
        raise HTTPException(400, "from must be a position") from None
    store, session = services(request).store, await session_of(request)
    return json_response(await family.next_red(store, session, position, backwards="back" in request.query_params))


async def get_row(request: Request) -> Response:
    return json_response((await _action(request)).row)


async def get_command(request: Request) -> Response:
    """As much of an action's command as the fleet's `q` looks through."""
    return json_response(command_of(await _action(request))[:LONGEST_TERM])


async def get_rows(request: Request) -> Response:
    """The rows `at` some positions, and each message's Markdown under its position."""
    try:
        positions = msgspec.json.decode(f"[{request.query_params.get('at', '')}]", type=list[int])
    except msgspec.DecodeError:
        raise HTTPException(400, "at must be positions with commas between them") from None
    rows = await services(request).store.feed(request.path_params["session_id"], positions[:_ROWS_AT_ONCE])

    def answer() -> Response:
        messages = [row for row in map(_feed_row.decode, rows) if isinstance(row, MessageRow)]
        return json_response({"rows": rows, "prose": {row.position: markdown(row.text) for row in messages}})

    return await asyncio.to_thread(answer)


async def search_rows(request: Request) -> Response:
    """The positions of the rows that hold `q` and are `only` failing or risky. filter.js judges live rows alike."""
    session, wanted = await session_of(request), request.query_params.get("q", "").lower()
    only, positions = request.query_params.get("only"), list[int]()
    for start in range(0, session.counts.feed, _SEARCH_STEP):
        stored = await services(request).store.feed(session.id, range(start, start + _SEARCH_STEP))
        rows = map(_feed_row.decode, stored)
        positions += (row.position for row in rows if _is(row, only) and wanted in _words(row).lower())
    return json_response({"positions": positions})


def _is(row: FeedRow, only: str | None) -> bool:
    if only is None or isinstance(row, MessageRow):
        return only is None
    return row.failure == "standing" if only == "failing" else row.risky is not None


def _words(row: FeedRow) -> str:
    if isinstance(row, MessageRow):
        return row.text
    return "\n".join(text or "" for text in (row.tool, row.object, row.gist, row.error))


async def get_action(request: Request) -> Response:
    action = await _action(request)
    return await asyncio.to_thread(lambda: _answer(request, action_body(action, side_by_side=_side_by_side(request))))


async def get_raw(request: Request) -> Response:
    action = await _action(request)
    return await asyncio.to_thread(lambda: _answer(request, raw_body(action)))


async def get_message(request: Request) -> Response:
    def answer(state: SessionState) -> Response:
        note = state.get(note_key(Message, request.query_params.get("id", "")), Note)
        if note is None or not isinstance(note.event, Message):
            raise HTTPException(404, "the session has no such message")
        return _answer(request, prose_body(note.event.text))

    return await services(request).store.inspect(request.path_params["session_id"], answer)


async def get_file(request: Request) -> Response:
    def answer(state: SessionState) -> Response:
        path = request.query_params.get("path", "")
        if (versions := versions_of(state, path)) is None:
            raise HTTPException(404, "the session has not touched this file")
        return _answer(request, file_body(versions, side_by_side=_side_by_side(request)))

    return await services(request).store.inspect(request.path_params["session_id"], answer)


async def get_shell_changes(request: Request) -> Response:
    """The files that commands plainly changed, from the position `page` on. Ask again from `next` for later ones."""
    store, session = services(request).store, await session_of(request)
    start = Paging.of(request).start
    positions = range(start, min(start + _SEARCH_STEP, session.counts.feed))
    rows = map(_feed_row.decode, await store.feed(session.id, positions))
    commands = [row for row in rows if isinstance(row, ActionRow) and row.kind == "terminal"]

    def changes(state: SessionState) -> list[dict[str, object]]:
        state.fetch(action_key(row.id) for row in commands)
        actions = ((row, state.get(action_key(row.id), Action)) for row in commands)
        return [
            {"path": change.path, "removed": change.removed, "action_id": row.id}
            for row, action in actions
            if action
            for change in changes_by(action)
        ]

    recent = session.counts.feed - _ROWS_AT_ONCE
    running = (row.position for row in commands if row.status == "pending" and row.position >= recent)
    following = next(running, None)
    more = following is None and positions.stop < session.counts.feed
    found = await store.inspect(session.id, changes)
    return json_response({"changes": found, "next": positions.stop if following is None else following, "more": more})


def _answer(request: Request, body: Body) -> Response:
    """A body's opening; or of one `sheet` of it, a `page` of rows or the whole text as a `download`. Blocks."""
    name, paging = request.query_params.get("sheet"), Paging.of(request)
    if name is None:
        return json_response(body.opening())
    if (sheet := body.sheets.get(name)) is None:
        raise HTTPException(404, "there is no such text")
    if "download" in request.query_params:
        return _download(sheet.whole(), f"{name}.txt")
    indexes = range(len(sheet))[paging.start : paging.start + paging.limit]
    return json_response({"rows": sheet.rows(indexes)})


def _download(text: str, name: str) -> Response:
    return PlainTextResponse(text, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _side_by_side(request: Request) -> bool:
    return request.query_params.get("layout") == "split"


async def _action(request: Request) -> Action:
    action = await services(request).store.action(request.path_params["session_id"], request.query_params.get("id", ""))
    if action is None:
        raise HTTPException(404, "the session has no such action")
    return action


_SESSION = "/page/sessions/{session_id:id}"

routes: list[BaseRoute] = [
    WebSocketRoute(_SESSION + "/live", follow_briefly),
    Route(_SESSION + "/outline", get_outline),
    Route(_SESSION + "/children", get_children),
    Route(_SESSION + "/family", get_family),
    Route(_SESSION + "/next-red", get_next_red),
    Route(_SESSION + "/row", get_row),
    Route(_SESSION + "/command", get_command),
    Route(_SESSION + "/rows", get_rows),
    Route(_SESSION + "/search", search_rows),
    Route(_SESSION + "/action", get_action),
    Route(_SESSION + "/raw", get_raw),
    Route(_SESSION + "/message", get_message),
    Route(_SESSION + "/file", get_file),
    Route(_SESSION + "/shell-changes", get_shell_changes),
]

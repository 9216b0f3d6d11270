"""The read-only tools that Ask and the MCP server offer. A tool's docstring and fields are what a model is told."""

import inspect
import re
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from followspot.ask.record import Record, ToolError
from followspot.util.jsontext import JsonObject
from followspot.util.text import clip

_TEXT_LENGTH = 400
_CALL_LENGTH = 2000
_OUTPUT_START, _OUTPUT_END = 1500, 3500
_MOST_ROWS = 30
_LAST_TIME = 2**37
"""Seconds. `datetime` holds no year after 9999."""

SessionId = Annotated[str, Meta(description="A session_id from another tool's result.")]
Limit = Annotated[int, Meta(ge=1, le=50)]
Time = Annotated[str, Meta(description="An ISO date or time.")]


class Tool(Struct, kw_only=True, forbid_unknown_fields=True):
    """One call of a tool: its arguments, and how to answer it."""

    async def run(self, record: Record) -> JsonObject:
        raise NotImplementedError


class _Filtered(Tool, kw_only=True):
    project: Annotated[str, Meta(description="The name of the repository or folder.")] = ""
    agent: Annotated[str, Meta(description="Such as claude-code or codex.")] = ""
    since: Time = ""
    until: Time = ""


class ListSessions(_Filtered, kw_only=True):
    """Lists coding agents' sessions with their verdicts, the most recently active first."""

    q: Annotated[str, Meta(description="A phrase in the title, a command or a path.")] = ""
    verdict: Annotated[str, Meta(description="failing, unchecked, passing or none.")] = ""
    file: Annotated[str, Meta(description="Only sessions that changed this file.")] = ""
    limit: Limit = 15

    async def run(self, record: Record) -> JsonObject:
        found = await record.listing("sessions", **msgspec.structs.asdict(self))
        return {"sessions": [*map(_session, found["sessions"])], "more": found["next"] is not None}


class GetVerdict(Tool, kw_only=True):
    """Says whether a session's work is sound: the failures that stand, the last run of each check, the files changed
    since, and whether the record backs what the agent claimed."""

    session_id: SessionId

    async def run(self, record: Record) -> JsonObject:
        session = await record.of_session(self.session_id)
        verdict = await record.of_session(self.session_id, "verdict")
        lists = {name: rows[-_MOST_ROWS:] for name, rows in verdict.items() if isinstance(rows, list)}
        return _session(session) | verdict | lists


class GetFeed(Tool, kw_only=True):
    """Gives a session's prompts, replies and actions in order, without their output. By default, the last ones."""

    session_id: SessionId
    start: Annotated[int, Meta(ge=-1, description="The position to begin at, from 0.")] = -1
    limit: Limit = 30

    async def run(self, record: Record) -> JsonObject:
        length = (await record.of_session(self.session_id))["counts"]["feed"]
        start = self.start if self.start >= 0 else max(length - self.limit, 0)
        rows = (await record.of_session(self.session_id, "feed", page=start, limit=self.limit))["feed"]
        shown = [_feed_row(self.session_id, row) for row in rows if not row.get("housekeeping")]
        return {"length": length, "feed": shown}


class GetAction(Tool, kw_only=True):
    """Gives one action with its arguments and its output. Of a long output, the start and the end."""

    session_id: SessionId
    action_id: str
    around: Annotated[str, Meta(description="Give the output around this phrase instead.", max_length=500)] = ""

    async def run(self, record: Record) -> JsonObject:
        action = await record.of_session(self.session_id, "actions", self.action_id)
        call = await record.with_fields_masked(action["raw"]["call"] or "")
        output = await record.with_fields_masked(action["raw"]["result"] or action.get("progress") or "")
        pieces = [await record.excerpt(output, *span) for span in self._spans(output)]
        texts = {"arguments": await record.excerpt(call, 0, _CALL_LENGTH), "output": "\n".join(pieces)}
        return _feed_row(self.session_id, action) | texts

    def _spans(self, output: str) -> list[tuple[int, int]]:
        if self.around and (found := re.search(re.escape(self.around), output, re.IGNORECASE)):
            return [(found.start() - _OUTPUT_START, found.start() + _OUTPUT_END)]
        if len(output) <= _OUTPUT_START + _OUTPUT_END:
            return [(0, 2 * (_OUTPUT_START + _OUTPUT_END))]  # a mask may be longer than its secret
        return [(0, _OUTPUT_START), (len(output) - _OUTPUT_END, len(output) + _OUTPUT_END)]


class Search(_Filtered, kw_only=True):
    """Finds a literal phrase, in any letter case, in commands, paths, output, edits and messages. Newest first."""

    q: Annotated[str, Meta(description="A short phrase, such as part of an error message.", min_length=1)]
    limit: Limit = 15

    async def run(self, record: Record) -> JsonObject:
        found = await record.listing("search", masked="true", **msgspec.structs.asdict(self))
        names = ("session_id", "action_id", "position", "title", "project", "field", "time")
        # A snippet was masked before it was cut. The spaces keep the words beside a cut from being dropped.
        hits = [
            _only(hit, *names) | {"snippet": hit["snippet"].replace("…", " … ").strip()}
            for hit in found["hits"]
            if await record.has(hit["session_id"])
        ]
        return {"hits": hits, "more": found["next"] is not None}


class GetUsage(_Filtered, kw_only=True):
    """Adds up cost, tokens and turns' verdicts, and names the commands that fail most and take longest."""

    by: Literal["day", "project", "model", "agent"] = "day"

    async def run(self, record: Record) -> JsonObject:
        found = await record.listing("usage", **msgspec.structs.asdict(self))
        groups = found["groups"][-_MOST_ROWS:] if self.by == "day" else found["groups"][:_MOST_ROWS]
        return found | {"groups": groups, "more": len(groups) < len(found["groups"])}


TOOLS: dict[str, type[Tool]] = {
    "list_sessions": ListSessions,
    "get_verdict": GetVerdict,
    "get_feed": GetFeed,
    "get_action": GetAction,
    "search": Search,
    "get_usage": GetUsage,
}


def describe(tool: type[Tool]) -> tuple[str, JsonObject]:
    """Returns what a tool does, and the JSON Schema of its arguments."""
    schema = msgspec.json.schema_components([tool])[1][tool.__name__]
    return " ".join((inspect.getdoc(tool) or "").split()), _only(schema, "type", "properties", "required")


async def call_tool(record: Record, name: str, arguments: JsonObject) -> JsonObject:
    """Returns a tool's result, with secrets masked and times in words. Raises ToolError."""
    if name not in TOOLS:
        raise ToolError(f"there is no tool {clip(name, 60)!r}; there are {', '.join(TOOLS)}")
    try:
        given = {key: value for key, value in arguments.items() if value is not None}
        call = msgspec.convert(given, TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        raise ToolError(f"the arguments of {name} are wrong: {clip(str(error), _TEXT_LENGTH)}") from None
    result: JsonObject = record.masked(_tidied(await call.run(record)))
    return result


def _session(row: JsonObject) -> JsonObject:
    names = ("agent", "model", "cwd", "branch", "parent_id", "state", "verdict", "contradicted", "last_failure")
    return {
        "session_id": row["id"],
        "title": row["title"] or row["prompt"],
        **_only(row, *names, "error", "blind_spot", "cost", "started", "updated"),
        **_only(row["counts"], "turns", "actions", "files"),
    }


def _feed_row(session_id: str, row: JsonObject) -> JsonObject:
    if row["type"] == "message":
        text = row["text"] + ("…" if row.get("clipped") else "")
        return {"session_id": session_id, **_only(row, "position", "turn", "role"), "text": text}
    texts = {name: clip(row[name], _TEXT_LENGTH) for name in ("object", "error") if row[name]}
    names = ("position", "turn", "tool", "status", "exit_code", "checks", "failure", "child_id")
    return {"session_id": session_id, "action_id": row["id"], **_only(row, *names), **texts}


def _only(row: JsonObject, *names: str) -> JsonObject:
    return {name: row[name] for name in names if name in row}


def _tidied(value: Any, name: str = "") -> Any:
    """Leaves out what is empty, which would only cost tokens, and gives times as a model can read them."""
    match value:
        case dict():
            return {key: _tidied(item, key) for key, item in value.items() if not _is_empty(item)}
        case list():
            return [*map(_tidied, value)]
        case float() | int() if name in ("time", "started", "updated") and 0 <= value < _LAST_TIME:
            return datetime.fromtimestamp(value).astimezone().isoformat(timespec="seconds")
    return value


def _is_empty(value: Any) -> bool:
    return value is None or value is False or value == ""

"""Codex's rollouts: the files under ~/.codex/sessions, from the oldest bare ones to those of Code Mode."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, Literal
from zlib import crc32

from followspot.adapters import fields
from followspot.adapters.base import Origin, Stamp, UnknownRecord
from followspot.adapters.codex.actions import CodexActions
from followspot.adapters.codex.forks import CopiedHistory, parent_of
from followspot.adapters.hook_payloads import named_hook
from followspot.adapters.unmarked import QUIET_END, IntroducingAdapter
from followspot.adapters.usage import codex_usage
from followspot.events import Event, Message, SessionInfo, TurnEnd
from followspot.util.jsontext import JsonObject, as_object

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_NOT_SHOWN = ("world_state", "inter_agent_communication", "inter_agent_communication_metadata")
_INJECTED = ("<", "# AGENTS.md")
_FOLDERS = ("sessions", "archived_sessions")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*\r?\n", re.MULTILINE)
"""An editor puts its context above this line."""
_NOTIFICATION = "<subagent_notification>"


class CodexRollout(IntroducingAdapter):
    """One thread's file."""

    name = "codex"
    title = "Codex rollout"
    patterns = ("rollout-*.jsonl", "rollout-*.jsonl.zst")
    hook = named_hook
    resume = ("codex", "resume")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._actions = CodexActions()
        self._copied: CopiedHistory | None = None
        self._position = 0
        self._written: float | None = None
        self._marks_turns = False
        self._has_usage_records = False
        self._last_said: tuple[str, str, str] | None = None
        self._last_error: str | None = None
        self._name: str | None = None
        self._is_copying = False

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return (record.get("type") in _ENVELOPES and isinstance(record.get("payload"), dict)) or _is_bare_meta(record)

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        root = PurePath(environ.get("CODEX_HOME") or home / ".codex")
        return [root / name for name in _FOLDERS]

    def may_hold_calls(self, record: JsonObject) -> bool:
        return not self._is_copying and record.get("type") not in (*_NOT_SHOWN, "compacted")

    def _events_of(self, record: JsonObject) -> Iterable[Event]:
        self._position += 1
        self._written = fields.seconds(record.get("timestamp"))
        self._stamp["time"] = self._written or self._stamp["time"]
        payload = fields.mapping(record.get("payload"))
        self._is_copying = self._copied is not None and self._copied.holds(record, self._stamp["time"])
        if self._is_copying:
            return ()
        match record.get("type"):
            case "session_meta":
                return self._meta(payload)
            case "turn_context":
                return (self._info(cwd=fields.text(payload.get("cwd")), model=fields.text(payload.get("model"))),)
            case "response_item":
                return self._response_item(payload, bare=False)
            case "event_msg":
                return self._event(payload)
            case "token_usage_record":
                self._has_usage_records = True
                reply_id, model = fields.identifier(payload.get("response_id")), fields.text(payload.get("model"))
                return self._usage(payload.get("usage"), reply_id, model)
            case "compacted":
                return (self._aside(fields.text(payload.get("message")) or "The conversation was compacted."),)
            case kind if kind in _NOT_SHOWN or record.get("record_type") == "state":
                return ()
            case None if _is_bare_meta(record):
                return self._meta(record)
            case str() if "payload" not in record:
                return self._response_item(record, bare=True)
        raise UnknownRecord

    def _meta(self, meta: JsonObject) -> Iterator[Event]:
        """Reads a `session_meta`. The first names the session by its `id`: a subagent's `session_id` is its root's."""
        if self._copied is not None:
            return
        self._copied = CopiedHistory(meta)
        self._stamp["session_id"] = fields.identifier(meta.get("id")) or self.origin.session_id
        self._actions.has_items = meta.get("history_mode") == "paginated"
        info = self._info(cwd=fields.text(meta.get("cwd")))
        info.parent_id = parent_of(meta)
        info.branch = fields.text(fields.mapping(meta.get("git")).get("branch"))
        info.title = fields.text(meta.get("agent_path"))
        if (forked_from := fields.text(meta.get("forked_from_id"))) and not info.parent_id:
            info.labels = {"forked_from": forked_from}
        yield info
        yield from self._rename()

    def _rename(self) -> Iterator[Event]:
        """Finds the thread's name in the index beside Codex's folders of rollouts. The last line wins."""
        path, neighbours, session_id = self.origin.path, self.origin.neighbours, self._stamp["session_id"]
        folder = next((folder for folder in path.parents if folder.name in _FOLDERS), None) if path else None
        if folder and neighbours:
            entries = neighbours.records(folder.with_name("session_index.jsonl"), session_id)
            names = [fields.text(entry.get("thread_name")) for entry in entries if entry.get("id") == session_id]
            if names and names[-1] != self._name:
                self._name = names[-1]
                yield SessionInfo(title=self._name, **self._stamp)

    def _response_item(self, item: JsonObject, *, bare: bool) -> Iterator[Event]:
        kind, text = fields.text(item.get("type")) or "", fields.words(item.get("content"))
        if kind.endswith("_call"):
            self._last_said = None
            yield from self._actions.call(item, self._stamp, fallback_id=f"{kind}-{self._position}")
        elif kind.endswith("_output"):
            yield from self._actions.output(item, self._stamp)
        elif kind == "message" and item.get("role") == "assistant":
            yield from self._say("assistant", text, channel="model")
        elif kind == "message" and item.get("role") == "user" and bare and not text.startswith(_INJECTED):
            yield from self._say("user", text, channel="model")  # later rollouts tell what the person typed
        elif kind == "message" and text.startswith(_NOTIFICATION):
            notice = as_object(text.removeprefix(_NOTIFICATION).rpartition("<")[0])
            child_id = fields.words(notice.get("agent_path") or notice.get("agent_id"))
            yield from self._actions.subagents_seen({child_id: notice.get("status")}, self._stamp)
        elif kind == "reasoning" and (thought := fields.words(item.get("summary")) or text):
            yield Message(id=self._id_for(thought), role="assistant", text=thought, reasoning=True, **self._stamp)
        elif kind == "agent_message" and text:
            yield self._aside(text)
            if (report := text.partition("\nPayload:\n")[2]).startswith("Agent errored: "):
                states = {fields.words(item.get("author")): {"errored": report.partition("\n\n")[0]}}
                yield from self._actions.subagents_seen(states, self._stamp)
        elif bare and kind not in ("message", "reasoning"):
            raise UnknownRecord

    def _event(self, event: JsonObject) -> Iterator[Event]:
        match event.get("type"):
            case "item_completed":
                yield from self._item(fields.mapping(event.get("item")), fields.seconds(event.get("started_at_ms")))
            case "user_message":
                yield from self._say("user", fields.words(event.get("message")), channel="event")
            case "agent_message":
                yield from self._say("assistant", fields.words(event.get("message")), channel="event")
            case "task_started" | "turn_started":
                self._marks_turns, self._last_said, self._last_error = True, None, None
                yield Message(id=fields.identifier(event.get("turn_id")), role="user", text="", **self._stamp)
            case "task_complete" | "turn_complete" | "turn_aborted":
                yield from self._actions.end_turn(self._stamp)
                yield from self._failure(fields.mapping(event.get("error")))
                yield TurnEnd(id=fields.identifier(event.get("turn_id")), **self._stamp)
                yield from self._rename()
            case "token_count" if not self._has_usage_records:
                # Repeated whenever the rate limits change, with the same total.
                info = fields.mapping(event.get("info"))
                total = fields.integer(fields.mapping(info.get("total_token_usage")).get("total_tokens"))
                yield from self._usage(info.get("last_token_usage", event), f"tokens-{total}" if total else None)
            case "exec_command_end" if not self._actions.awaits_answer(event):  # its copy of the output is cut short
                yield from self._actions.command(event, self._stamp, None)
            case "patch_apply_end":
                yield from self._actions.patch(event, self._stamp, None)
            case "mcp_tool_call_end":
                yield from self._actions.connector(_connector_item(event), self._stamp, None)
            case "thread_name_updated":
                yield SessionInfo(title=fields.text(event.get("thread_name")), **self._stamp)
            case "error":
                yield from self._failure(event)

    def _failure(self, error: JsonObject) -> Iterator[Event]:
        """Reports an error, which is an event of its own, or a part of the turn's end, or both."""
        if (text := fields.text(error.get("message"))) and text != self._last_error:
            self._last_error = text
            yield Message(role="system", text=text, failed=True, **self._stamp)

    def _item(self, item: JsonObject, started: float | None) -> Iterator[Event]:
        match item.get("type"):
            case "UserMessage":
                yield from self._say("user", fields.words(item.get("content")), channel="item")
            case "AgentMessage":
                yield from self._say("assistant", fields.words(item.get("content")), channel="item")
            case "CommandExecution":
                yield from self._actions.command(item, self._stamp, started)
            case "FileChange":
                yield from self._actions.patch(item, self._stamp, started)
            case "McpToolCall":
                yield from self._actions.connector(item, self._stamp, started)
            case "SubAgentActivity":
                self._actions.spawned(item)

    def _say(self, role: Literal["user", "assistant"], text: str, *, channel: str) -> Iterator[Event]:
        """Gives a message once. Each is recorded by two channels, and which two depends on the version."""
        last, self._last_said = self._last_said, (role, text.strip(), channel)
        if last is not None and last[:2] == self._last_said[:2] and last[2] != channel:
            self._last_said = last
            return
        message = Message(id=self._id_for(role + text), role=role, text=text, **self._stamp)
        if role == "user" and text.lstrip().startswith(("#", "<")) and (request := _REQUEST.search(text)):
            message.text = text[request.end() :].strip()
            yield message
            yield self._aside(text[: request.start()].strip())
            return
        if role == "assistant" and not self._marks_turns:
            message.ends_turn_after = QUIET_END
        yield message

    def _id_for(self, text: str) -> str:
        """A record's id, the same if it is written again.

        The oldest rollouts have no times, so there it is its place.
        """
        return f"{self._written or self._position}-{crc32(text.encode()):08x}"

    def _usage(self, counts: Any, reply_id: str | None, model: str | None = None) -> Iterator[Event]:
        if usage := codex_usage(counts):
            yield Message(id=reply_id, role="assistant", text="", usage=usage, model=model, **self._stamp)

    def _info(self, cwd: str | None, model: str | None = None) -> SessionInfo:
        return SessionInfo(agent=self.name, cwd=cwd, model=model, **self._stamp)

    def _aside(self, text: str) -> Message:
        return Message(role="system", text=text, housekeeping=True, **self._stamp)


def _is_bare_meta(record: JsonObject) -> bool:
    return "type" not in record and {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git"}


def _connector_item(event: JsonObject) -> JsonObject:
    """An `mcp_tool_call_end` as the item that took its place."""
    outcome = fields.mapping(event.get("result"))
    failed = "Err" in outcome or fields.mapping(outcome.get("Ok")).get("isError") is True
    return {
        **fields.mapping(event.get("invocation")),
        "id": event.get("call_id"),
        "result": outcome.get("Ok", outcome.get("Err")),
        "status": "failed" if failed else "completed",
    }

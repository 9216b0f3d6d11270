"""OpenCode: its exports, its database, which is read as a series of partial exports, and `run --format json`."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import ClassVar

from followspot.adapters import fields
from followspot.adapters.base import Adapter, HookReader, Origin, UnknownRecord
from followspot.adapters.copies import as_copies, is_copied
from followspot.adapters.opencode.database import Upgraded, Version1, Version2
from followspot.adapters.opencode.parts import Parts
from followspot.adapters.opencode.plugin import plugin_event
from followspot.adapters.opencode.version2 import restated, restated_part
from followspot.events import Event, Message, SessionInfo, TurnEnd
from followspot.util.jsontext import JsonObject, objects_in

_UNTITLED = ("New session - ", "Child session - ")
_GOES_ON = (None, "tool-calls", "unknown")
_STREAMED = ("step_start", "step_finish", "text", "reasoning", "tool_use")


class _OpenCode(Adapter):
    """What the export and the stream share: the parts of each session."""

    name = "opencode"
    resume = ("opencode", "--session")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._sessions: dict[str, Parts] = {}

    def _parts_of(self, session_id: str) -> Parts:
        if session_id not in self._sessions:
            self._sessions[session_id] = Parts(session_id)
        return self._sessions[session_id]


class OpenCodeExport(_OpenCode):
    """Reads exports. A session may come again with just the changed messages, and only what is new gives events."""

    title = "OpenCode export or database"
    patterns = ("opencode*.db",)
    schemas = (Upgraded(), Version2(), Version1())
    hook: ClassVar[HookReader | None] = plugin_event

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._described: dict[str, tuple[str | None, str | None]] = {}

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return "id" in fields.mapping(record.get("info")) and "messages" in record

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        """The databases alone, one for each release channel: beside them lie credentials and copies of projects."""
        data = PurePath(environ.get("XDG_DATA_HOME") or home / ".local" / "share") / "opencode"
        return [data / (environ.get("OPENCODE_DB") or "opencode*.db")]

    def read(self, record: JsonObject) -> Iterator[Event]:
        if not OpenCodeExport.recognises(record):
            raise UnknownRecord
        info = record["info"]
        parts = self._parts_of(fields.identifier(info["id"]) or self.origin.session_id)
        yield from self._describe(parts.session_id, info)
        for message in map(restated, objects_in(record["messages"])):
            about, content = fields.mapping(message.get("info")), objects_in(message.get("parts"))
            written = _time(about, "created")
            events = (
                parts.prompt(content, written) if about.get("role") == "user" else self._reply(parts, about, content)
            )
            yield from as_copies(events) if is_copied(written, _time(info, "created")) else events

    def may_hold_calls(self, record: JsonObject) -> bool:
        """The call of a reply that is under way may not be whole yet."""
        replies = (fields.mapping(message.get("info") or message) for message in objects_in(record.get("messages")))
        return any(reply.get("finish") == "tool-calls" for reply in replies)

    def _describe(self, session_id: str, info: JsonObject) -> Iterator[Event]:
        title = fields.text(info.get("title"))
        folder = fields.text(fields.mapping(info.get("location") or info).get("directory"))
        if self._described.get(session_id) != (title, folder):
            self._described[session_id] = title, folder
            yield SessionInfo(
                session_id=session_id,
                agent=self.name,
                title=None if title is None or title.startswith(_UNTITLED) else title,
                cwd=folder,
                parent_id=fields.text(info.get("parentID")),
                time=_time(info, "created"),
            )

    def _reply(self, parts: Parts, about: JsonObject, content: list[JsonObject]) -> Iterator[Event]:
        message_id, began = fields.text(about.get("id")), _time(about, "created")
        is_compaction = about.get("summary") is True
        ended, error = _time(about, "completed"), fields.mapping(about.get("error"))
        for part in content:
            yield from parts.work(
                part, fields.text(about.get("modelID")), began, whole=ended is not None, housekeeping=is_compaction
            )
        # OpenCode fills in the tokens and the finish a moment before it calls the message complete.
        if ended is None or not parts.is_news(message_id):
            return
        yield from parts.usage(message_id, about, fields.text(about.get("modelID")), ended)
        if error:
            yield from parts.failure(error, message_id and f"{message_id}:error", ended)
        has_calls = any(part.get("type") == "tool" for part in content)
        if error or not (is_compaction or has_calls or about.get("finish") in _GOES_ON):
            yield TurnEnd(session_id=parts.session_id, id=message_id, time=ended)


class OpenCodeStream(_OpenCode):
    """What a headless run prints. It has no prompt, and a call only once that has ended."""

    title = "OpenCode run --format json"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._running: set[str] = set()

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        kind = record.get("type")
        return "sessionID" in record and ((kind in _STREAMED and "part" in record) or kind == "error")

    def read(self, record: JsonObject) -> Iterator[Event]:
        if not self.recognises(record):
            raise UnknownRecord
        session_id = fields.text(record["sessionID"]) or self.origin.session_id
        part, time = restated_part(fields.mapping(record.get("part"))), fields.seconds(record.get("timestamp"))
        message_id = fields.text(part.get("messageID"))
        if session_id not in self._sessions:
            yield SessionInfo(session_id=session_id, agent=self.name, time=time)
        parts = self._parts_of(session_id)
        if session_id not in self._running:  # the stream leaves out the prompt
            self._running.add(session_id)
            yield Message(session_id=session_id, id=fields.text(part.get("id")), role="user", text="", time=time)
        yield from parts.work(part, None, time, whole=True)
        if record["type"] == "step_finish":
            yield from parts.usage(message_id, part, None, time)
        if record["type"] == "error":
            yield from parts.failure(fields.mapping(record.get("error")), None, time)
        if record["type"] == "error" or part.get("reason") not in _GOES_ON:
            self._running.discard(session_id)
            yield TurnEnd(session_id=session_id, id=message_id, time=time)


def _time(holder: JsonObject, name: str) -> float | None:
    return fields.seconds(fields.mapping(holder.get("time")).get(name))

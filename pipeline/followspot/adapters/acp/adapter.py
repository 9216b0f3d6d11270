"""The JSON-RPC messages of an ACP connection, version 1: both directions, or only what the agent sent."""

from collections.abc import Generator, Iterator

from followspot.adapters import fields
from followspot.adapters.acp.calls import Terminal
from followspot.adapters.acp.session import Session
from followspot.adapters.base import Adapter, Origin, UnknownRecord
from followspot.adapters.copies import as_copies
from followspot.events import Event, SessionInfo, ToolProgress
from followspot.util.jsontext import JsonObject, objects_in

_OPENINGS = ("session/new", "session/load", "session/resume")
_TELLING = (*_OPENINGS, "session/prompt", "session/update")


class Acp(Adapter):
    """Reads one connection. No message names its sender, and both sides number requests, so shapes tell too."""

    name = "acp"
    title = "ACP (Agent Client Protocol) messages"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._agent, self._sessions = self.name, dict[str, Session]()
        self._latest: Session | None = None
        self._cwd: str | None = None
        self._editor_asked: dict[str | None, JsonObject] = {}
        self._agent_asked: dict[str | None, JsonObject] = {}
        self._is_replaying = False

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return "jsonrpc" in record and record.get("method") in _TELLING

    def read(self, record: JsonObject) -> Iterator[Event]:
        if record.get("jsonrpc") is None:
            raise UnknownRecord
        method, was_replaying = fields.text(record.get("method")), self._is_replaying
        events = self._request(method, record) if method else self._response(record)
        return as_copies(events) if was_replaying else events

    def may_hold_calls(self, record: JsonObject) -> bool:
        return not any(session.calls for session in self._sessions.values())  # a draft gives no event yet

    def finish(self) -> Iterator[Event]:
        for session in self._sessions.values():
            yield from session.flush()

    def _request(self, method: str, record: JsonObject) -> Iterator[Event]:
        params, request_id = fields.mapping(record.get("params")), fields.identifier(record.get("id"))
        is_agents = method == "session/request_permission" or not method.startswith(("session/", "initialize", "auth"))
        if request_id is not None and not is_agents:
            self._editor_asked[request_id] = record
        elif request_id is not None and self._editor_asked:  # or the editor's answer is not in the recording
            self._agent_asked[request_id] = record
        if method in _OPENINGS:
            self._cwd, self._is_replaying = fields.text(params.get("cwd")), method == "session/load"
        if (session_id := fields.identifier(params.get("sessionId"))) is None:
            return
        session = yield from self._session(session_id)
        match method:
            case "session/prompt":
                yield from session.prompt(fields.words(params.get("prompt")))
            case "session/update":
                yield from session.update(fields.mapping(params.get("update")))
            case "session/request_permission":
                yield from session.call(fields.mapping(params.get("toolCall")), asks=True)

    def _response(self, record: JsonObject) -> Iterator[Event]:
        result, request_id = fields.mapping(record.get("result")), fields.identifier(record.get("id"))
        # The agent's answer comes after the editor's answers to whatever it asked meanwhile.
        if "stopReason" not in result and request_id in self._agent_asked:
            yield from self._editor_answered(self._agent_asked.pop(request_id), result)
            return
        request = self._editor_asked.pop(request_id, {})
        session = self._session_of(request) or self._latest
        self._agent = fields.words(fields.mapping(result.get("agentInfo")).get("name")).lower() or self._agent
        if session_id := fields.identifier(result.get("sessionId")):
            session = yield from self._session(session_id)
        if session is None:
            return
        if model := fields.text(fields.mapping(result.get("models")).get("currentModelId")):
            yield SessionInfo(model=model, **session.stamp)
        if "stopReason" in result or request.get("method") == "session/load":
            self._is_replaying = False
            yield from session.end_turn(fields.text(result.get("stopReason")))
        elif (error := fields.mapping(record.get("error"))) and request.get("method") in (None, "session/prompt"):
            yield from session.end_turn(None, fields.text(error.get("message")) or "Error")

    def _editor_answered(self, request: JsonObject, result: JsonObject) -> Iterator[Event]:
        params, session = fields.mapping(request.get("params")), self._session_of(request)
        if session is None:
            return
        if terminal_id := fields.text(params.get("terminalId") or result.get("terminalId")):
            session.terminals.setdefault(terminal_id, Terminal()).learn(result)
        elif call := session.calls.get(fields.words(fields.mapping(params.get("toolCall")).get("toolCallId"))):
            chosen = fields.mapping(result.get("outcome")).get("optionId")
            kinds = (
                option.get("kind") for option in objects_in(params.get("options")) if option.get("optionId") == chosen
            )
            call.refused = not fields.words(next(kinds, None)).startswith("allow")
            yield ToolProgress(call_id=call.call_id, **session.stamp)

    def _session(self, session_id: str) -> Generator[Event, None, Session]:
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(session_id)
            yield SessionInfo(session_id=session_id, agent=self._agent, cwd=self._cwd)
        self._latest = self._sessions[session_id]
        return self._latest

    def _session_of(self, request: JsonObject) -> Session | None:
        return self._sessions.get(fields.identifier(fields.mapping(request.get("params")).get("sessionId")) or "")

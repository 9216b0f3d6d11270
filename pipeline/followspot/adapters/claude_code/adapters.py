"""Claude Code: the transcripts that it keeps, and what `--output-format stream-json` prints."""

import re
from collections.abc import Generator, Iterator, Mapping
from pathlib import PurePath

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, UnknownRecord
from followspot.adapters.claude_code import links
from followspot.adapters.claude_code.results import Results
from followspot.adapters.claude_code.thread import Thread
from followspot.adapters.copies import as_copies, is_copied
from followspot.adapters.hook_payloads import named_hook
from followspot.events import Event, Message, SessionInfo, ToolProgress
from followspot.util.jsontext import JsonObject, as_object

_MESSAGES = ("user", "assistant")
_ASIDES = ("system", "attachment", "progress")
_PLAN = re.compile(r"Implement the following plan:\s{0,100}#{0,6} *([^\r\n]+)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TITLES = ("custom-title", "ai-title", "summary", "plan")
"""Where a title can come from, the best first."""
_LINK_TRIES = 8
_TRANSCRIPT_NOISE = frozenset(
    {
        "agent-name",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "atis-latch",
        "call-started",
        "cost-state",
        "file-history-snapshot",
        "frame-link",
        "last-prompt",
        "mode",
        "permission-mode",
        "pr-link",
        "tools-used",
        "worktree-state",
    }
)
_STREAM_NOISE = frozenset(
    {
        "auth_status",
        "control_cancel_request",
        "control_response",
        "keep_alive",
        "prompt_suggestion",
        "rate_limit_event",
        "stream_event",
        "tool_progress",
        "tool_use_summary",
    }
)


class _ClaudeCode(Adapter):
    """What the transcript and the stream share: sessions, subagents and system records."""

    name = "claude-code"
    resume = ("claude", "--resume")
    _ends_turn_after: float | None = None

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._results = Results()
        self._threads: dict[str, Thread] = {}
        self._session_id = origin.session_id
        self._cwd: str | None = None
        self._time: float | None = None

    def may_hold_calls(self, record: JsonObject) -> bool:
        kind = fields.text(record.get("type"))
        return kind not in _TRANSCRIPT_NOISE and kind not in _STREAM_NOISE and kind not in _ASIDES

    def _keep_up(self, record: JsonObject, session_key: str) -> None:
        """Notes a record's session, folder and time. Many leave them out, and have those of the one before."""
        self._session_id = fields.text(record.get(session_key)) or self._session_id
        self._cwd = fields.text(record.get("cwd")) or self._cwd
        self._time = fields.seconds(record.get("timestamp") or record.get("written_at")) or self._time

    def _thread(
        self,
        child_id: str | None = None,
        call_id: str | None = None,
        title: str | None = None,
        parent_id: str | None = None,
    ) -> Generator[Event, None, Thread]:
        """The current session, or a subagent of it. One that is new is introduced first."""
        session_id = child_id or self._session_id
        if thread := self._threads.get(session_id):
            return thread
        parent_id = child_id and (parent_id or self._session_id)
        if child_id and call_id:
            for parent in self._threads.values():
                if parent.awaits(call_id):
                    parent.children[call_id], parent_id = child_id, parent.session_id
        thread = self._threads[session_id] = Thread(session_id, self._cwd, self._results, self._ends_turn_after)
        yield SessionInfo(
            session_id=session_id,
            agent=self.name,
            cwd=self._cwd,
            title=title,
            parent_id=parent_id,
            parent_call_id=call_id,
            time=self._time,
        )
        return thread

    def _system(self, record: JsonObject, thread: Thread) -> Iterator[Event]:
        if record.get("subtype") == "turn_duration":
            yield thread.end_turn(record, self._time)
        elif record.get("subtype") == "compact_boundary":
            yield thread.note(record, "Conversation compacted", self._time)


class ClaudeTranscript(_ClaudeCode):
    """A session's or a subagent's file under ~/.claude/projects."""

    title = "Claude Code transcript"
    patterns = ("*.jsonl",)
    hook = named_hook
    _ends_turn_after = 60  # old versions mark no end, and a long call can take that long to write

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._meta = as_object(origin.sidecars.get("meta"))
        self._sidechains: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._titles: dict[str, str] = {}
        self._titles_seen: dict[str, str] = {}
        self._title: str | None = None
        self._began: float | None = None
        self._copied: set[links.RecordKey] | None = None
        self._branch: str | None = None
        self._was_prompted = False
        self._workflow = links.workflow_run(origin)
        self._link_tries = _LINK_TRIES if self._workflow else 0

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        if "sessionId" not in record:
            return record.get("type") == "summary" and "leafUuid" in record
        is_message = record.get("type") in _MESSAGES and "message" in record
        return is_message or "parentUuid" in record or record.get("type") == "queue-operation"

    @classmethod
    def folders(cls, home: PurePath, environ: Mapping[str, str]) -> list[PurePath]:
        return [PurePath(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "projects"]

    @classmethod
    def sidecars(cls, path: PurePath) -> dict[str, PurePath]:
        return {"meta": path.with_name(f"{path.stem}.meta.json")}

    def read(self, record: JsonObject) -> Iterator[Event]:
        kind = fields.text(record.get("type"))
        if kind in _TRANSCRIPT_NOISE:
            return
        self._keep_up(record, "sessionId")
        child_id = self._child_of(record) if record.get("isSidechain") else None
        is_copy = "forkedFrom" in record or is_copied(self._time, self._began) or self._is_shared(record)
        match kind:
            case "user" | "assistant":
                thread = self._threads.get(child_id or self._session_id) or (yield from self._begin(record, child_id))
                yield from self._place(record, thread)
                events = thread.read(record, self._time)
                if not (self._was_prompted or child_id):
                    events = self._watch_for_plan(events)
                yield from as_copies(events) if is_copy else events
            case str() if kind in _ASIDES:
                if known := self._threads.get(child_id or self._session_id):
                    events = self._aside(kind, record, known)
                    yield from as_copies(events) if is_copy else events
            case "queue-operation":
                if not self._threads and self._began is None:  # a fork queues its prompt before it copies history
                    self._began = self._time
                events = self._results.background.notified(fields.words(record.get("content")), self._time)
                yield from as_copies(events) if is_copy else events
            case "ai-title" | "custom-title":
                self._titles[kind] = fields.words(record.get("aiTitle") or record.get("customTitle"))
            case "summary" if self._threads:
                self._titles[kind] = fields.words(record.get("summary"))
            case "summary":  # those that open a file are mostly about other sessions
                self._summaries[fields.words(record.get("leafUuid"))] = fields.words(record.get("summary"))
            case _:
                raise UnknownRecord
        if self._summaries or self._titles != self._titles_seen:
            yield from self._retitle(record)

    def _is_shared(self, record: JsonObject) -> bool:
        uuid = fields.text(record.get("uuid"))
        if uuid and self._copied is None:
            self._copied = set() if record.get("isSidechain") else links.copied_records(self.origin)
        return (uuid, self._time) in (self._copied or ())

    def _place(self, record: JsonObject, thread: Thread) -> Iterator[Event]:
        """Yields a change of branch, and the call that started a workflow's agent."""
        if (branch := fields.text(record.get("gitBranch"))) not in (None, "HEAD", self._branch):
            self._branch = branch
            yield SessionInfo(session_id=thread.session_id, branch=branch, time=self._time)
        if self._workflow and self._link_tries:  # the agent may start before its parent writes of the launch
            call_id = links.workflow_call(self.origin, self._workflow)
            self._link_tries = 0 if call_id else self._link_tries - 1
            if call_id:
                yield SessionInfo(session_id=thread.session_id, parent_call_id=call_id, time=self._time)

    def _watch_for_plan(self, events: Iterator[Event]) -> Iterator[Event]:
        """A session that is started to carry out a plan is named by the plan's heading."""
        for event in events:
            if isinstance(event, Message) and event.role == "user" and not event.housekeeping:
                self._was_prompted = True
                if plan := _PLAN.match(event.text):
                    self._titles["plan"] = plan[1].strip()
            yield event

    def _child_of(self, record: JsonObject) -> str | None:
        if agent_id := fields.text(record.get("agentId")):
            return agent_id
        # Version 1 names no agent: each is a chain of records, known here by its first.
        uuid = fields.text(record.get("uuid"))
        child_id = self._sidechains.get(fields.words(record.get("parentUuid")), uuid)
        if uuid and child_id:
            self._sidechains[uuid] = child_id
        return child_id

    def _begin(self, record: JsonObject, child_id: str | None) -> Generator[Event, None, Thread]:
        if child_id is None:
            return self._thread()
        call_id = fields.text(self._meta.get("toolUseId"))
        if parent := self._threads.get(self._session_id):
            call_id = parent.delegated.get(fields.words(fields.mapping(record.get("message")).get("content")))
        title, parent_id = fields.text(self._meta.get("description")), fields.text(self._meta.get("parentAgentId"))
        return self._thread(child_id, call_id, title, parent_id)

    def _aside(self, kind: str, record: JsonObject, thread: Thread) -> Iterator[Event]:
        data = fields.mapping(record.get("attachment" if kind == "attachment" else "data"))
        call_id = fields.text(record.get("parentToolUseID"))
        match data.get("type"):
            case "queued_command" if prompt := fields.words(data.get("prompt")):
                yield from thread.said(record, [prompt], self._time)
            case "bash_progress" if call_id:
                output = fields.text(data.get("fullOutput") or data.get("output"))
                yield thread.progress(call_id, self._time, output=output)
            case "agent_progress" if agent_id := fields.text(data.get("agentId")):
                echo = fields.mapping(data.get("message"))
                child = yield from self._thread(agent_id, call_id)
                yield from child.read(echo, fields.seconds(echo.get("timestamp")) or self._time)
            case _:
                yield from self._system(record, thread)

    def _retitle(self, record: JsonObject) -> Iterator[Event]:
        if summary := self._summaries.get(fields.words(record.get("uuid"))):
            self._titles["summary"] = summary
        if self._session_id not in self._threads:
            return
        self._titles_seen = dict(self._titles)
        title = next((one for one in map(self._titles.get, _TITLES) if one and not _UUID.fullmatch(one)), None)
        if title and title != self._title:
            self._title = title
            yield SessionInfo(session_id=self._session_id, title=title, time=self._time)


class ClaudeStream(_ClaudeCode):
    """What a headless run prints."""

    title = "Claude Code stream-json"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._agents: dict[str, str] = {}

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        if "session_id" not in record or "sessionId" in record:
            return False
        if record.get("type") in _MESSAGES:
            return "message" in record
        return record.get("type") in ("system", "result") and "subtype" in record

    def read(self, record: JsonObject) -> Iterator[Event]:
        kind = fields.text(record.get("type"))
        if kind in _STREAM_NOISE:
            return
        self._keep_up(record, "session_id")
        match kind:
            case "user" | "assistant":
                call_id = fields.text(record.get("parent_tool_use_id"))
                child_id = call_id and (fields.text(record.get("agent_id")) or self._agents.get(call_id, call_id))
                thread = yield from self._thread(child_id, call_id, fields.text(record.get("task_description")))
                yield from thread.read(record, self._time)
            case "system":
                yield from self._notice(record)
            case "control_request":
                request = fields.mapping(record.get("request"))
                if request.get("subtype") == "can_use_tool":
                    yield from self._wait_for_permission(fields.text(request.get("tool_use_id")))
            case "result":
                thread = yield from self._thread()
                yield from thread.end_run(record, self._time)
            case _:
                raise UnknownRecord

    def _notice(self, record: JsonObject) -> Iterator[Event]:
        task_id, call_id = fields.text(record.get("task_id")), fields.text(record.get("tool_use_id"))
        match record.get("subtype"):
            case "init":  # the stream leaves out the prompt, but each one starts a run
                yield from self._thread()
                uuid, model = fields.text(record.get("uuid")), fields.text(record.get("model"))
                yield Message(session_id=self._session_id, id=uuid, role="user", text="", model=model, time=self._time)
            case "task_started" if task_id and call_id:
                self._agents[call_id] = task_id
            case "task_notification":
                summary = fields.words(record.get("summary"))
                yield from self._results.background.summarised(task_id, record.get("status"), summary, self._time)
                if child := self._threads.get(task_id or ""):
                    yield child.end_turn(record, self._time)
            case _ if thread := self._threads.get(self._session_id):
                yield from self._system(record, thread)

    def _wait_for_permission(self, call_id: str | None) -> Iterator[Event]:
        for thread in self._threads.values():
            if call_id and thread.awaits(call_id):
                yield thread.progress(call_id, self._time, waiting=True)
                return
        yield ToolProgress(session_id=self._session_id, waiting=True, time=self._time)

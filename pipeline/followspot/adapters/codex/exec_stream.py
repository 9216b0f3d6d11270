"""The stream of `codex exec --json`. It has no prompts, no times, no model and no text of patches."""

import shlex
from collections.abc import Iterator
from typing import Any
from zlib import crc32

import orjson

from followspot.adapters import fields
from followspot.adapters.base import Origin, Stamp, UnknownRecord
from followspot.adapters.codex import tools
from followspot.adapters.unmarked import IntroducingAdapter
from followspot.adapters.usage import codex_usage
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolProgress, ToolResult, TurnEnd
from followspot.tools import arguments as spelt
from followspot.util.jsontext import JsonObject, objects_in

_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_LONGEST_COMMAND = 128 * 1024  # Linux runs none longer, and shlex takes quadratic time


class CodexExec(IntroducingAdapter):
    name = "codex"
    title = "codex exec --json"
    resume = ("codex", "resume")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._stamp = Stamp(session_id=origin.session_id, time=None)
        self._checksum = 0
        self._open: dict[str, str] = {}
        self._todos: Any = None

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        kind = record.get("type")
        return (kind == "thread.started" and "thread_id" in record) or (kind in _ITEM_EVENTS and "item" in record)

    def _events_of(self, record: JsonObject) -> Iterator[Event]:
        self._checksum = crc32(orjson.dumps(record, option=orjson.OPT_SORT_KEYS), self._checksum)
        match record.get("type"):
            case "thread.started":
                self._stamp["session_id"] = fields.identifier(record.get("thread_id")) or self.origin.session_id
                self._open.clear()
                yield SessionInfo(agent=self.name, **self._stamp)
            case "turn.started":
                yield Message(id=self._unique("turn"), role="user", text="", **self._stamp)
            case "turn.completed":
                # The counts are the thread's so far, and of one message only the highest are kept.
                usage = codex_usage(record.get("usage"))
                yield Message(id="thread-usage", role="assistant", text="", usage=usage, total=True, **self._stamp)
                yield TurnEnd(id=self._unique("end"), **self._stamp)
            case "turn.failed":
                yield self._notice(fields.mapping(record.get("error")), failed=True)
                yield TurnEnd(id=self._unique("end"), **self._stamp)
            case "error":
                yield self._notice(record)
            case kind if kind in _ITEM_EVENTS:
                yield from self._item(fields.mapping(record.get("item")), completed=kind == "item.completed")
            case _:
                raise UnknownRecord

    def _item(self, item: JsonObject, *, completed: bool) -> Iterator[Event]:
        match item.get("type") or item.get("item_type"):
            case "agent_message" | "assistant_message" | "plan" if completed:
                text = fields.words(item.get("text"))
                yield Message(id=self._unique("message"), role="assistant", text=text, **self._stamp)
            case "reasoning" if completed:
                text = fields.words(item.get("text"))
                yield Message(id=self._unique("thought"), role="assistant", text=text, reasoning=True, **self._stamp)
            case "error" if completed:
                yield self._notice(item)  # most are mere warnings
            case "todo_list" if item.get("items") != self._todos:  # one item, open all through the turn
                self._todos = item.get("items")
                yield from self._action(item, "update_plan", {"items": self._todos}, None, completed=True)
            case "command_execution":
                arguments = {"command": _command(item.get("command"))}
                yield from self._action(item, "exec_command", arguments, item.get("aggregated_output"), completed)
            case "file_change":
                changes = objects_in(item.get("changes"))
                by_path = {
                    path: {"type": each.get("kind")} for each in changes if (path := fields.text(each.get("path")))
                }
                yield from self._action(item, tools.PATCH, tools.patch_of(by_path), changes, completed)
            case "mcp_tool_call":
                output = item.get("error") or item.get("result")
                yield from self._action(item, tools.mcp_name(item), item.get("arguments"), output, completed)
            case "collab_tool_call":
                tool, arguments = fields.text(item.get("tool")) or "collab", {"prompt": item.get("prompt")}
                yield from self._action(item, tool, arguments, item.get("agents_states"), completed)
            case "web_search" if completed:  # the query is known only then
                yield from self._action(item, "web_search", {"query": item.get("query")}, item.get("action"), completed)

    def _action(self, item: JsonObject, tool: str, arguments: Any, output: Any, completed: bool) -> Iterator[Event]:
        given = fields.identifier(item.get("id")) or "item"
        if given not in self._open:
            self._open[given] = self._unique(given)
            yield ToolCall(call_id=self._open[given], tool=tool, arguments=arguments, **self._stamp)
        if completed:
            result = ToolResult(call_id=self._open.pop(given), output=output, **self._stamp)
            if tool == "spawn_agent":
                result.child_id = fields.words(item.get("receiver_thread_ids")).partition("\n")[0] or None
            yield tools.settle(result, item)
        elif printed := fields.text(output):
            yield ToolProgress(call_id=self._open[given], output=printed, **self._stamp)

    def _notice(self, holder: JsonObject, *, failed: bool = False) -> Message:
        text, notice_id = fields.words(holder.get("message")), self._unique("notice")
        return Message(id=notice_id, role="system", text=text, housekeeping=not failed, failed=failed, **self._stamp)

    def _unique(self, name: str) -> str:
        """An item's id, made unique by what came before it: items count from 0 again when a thread is resumed."""
        return f"{name}-{self._checksum:08x}"


def _command(line: Any) -> Any:
    """The script that the model wrote, out of the line into which Codex joins the argv `bash -lc SCRIPT`."""
    if not isinstance(line, str) or len(line) > _LONGEST_COMMAND:
        return line
    try:
        argv = shlex.split(line)
    except ValueError:
        return line
    script = spelt.command({"command": argv})
    return script if len(argv) > 1 and script == argv[-1] else line

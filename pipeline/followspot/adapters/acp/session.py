"""One session of an ACP connection: its prompts, its updates and the ends of its turns."""

from collections.abc import Iterator

from followspot.adapters import fields
from followspot.adapters.acp.calls import Call, Terminal
from followspot.adapters.base import Stamp, UnknownRecord
from followspot.adapters.usage import stated_cost
from followspot.events import Event, Message, SessionInfo, ToolCall, ToolResult, TurnEnd
from followspot.util.jsontext import JsonObject

_CHUNKS = ("user_message_chunk", "agent_message_chunk", "agent_thought_chunk")
_QUIET = ("available_commands_update", "current_mode_update", "config_option_update")
_FAILURES = {
    "max_tokens": "The agent reached its limit of tokens",
    "max_turn_requests": "The agent reached its limit of requests for one turn",
    "refusal": "The agent refused to go on",
}


class Session:
    """Turns one session's messages into events. Text comes in pieces, and is whole when something else follows."""

    def __init__(self, session_id: str) -> None:
        self.stamp = Stamp(session_id=session_id, time=None)
        self.terminals: dict[str, Terminal] = {}
        self.calls: dict[str, Call] = {}
        """Those that have not ended."""
        self._uses: dict[str, int] = {}
        self._pieces: list[str] = []
        self._speaker: tuple[object, object] = (None, None)
        self._is_running = False
        self._turns = self._plans = 0
        self._cost = self._cost_before_turn = 0.0

    def prompt(self, text: str) -> Iterator[Event]:
        yield from self.flush()
        self._is_running, self._turns, self._cost_before_turn = True, self._turns + 1, self._cost
        yield Message(role="user", text=text, **self.stamp)

    def update(self, update: JsonObject) -> Iterator[Event]:
        kind = update.get("sessionUpdate")
        if kind in _CHUNKS:
            yield from self._chunk(kind, update)
        elif kind in ("tool_call", "tool_call_update"):
            yield from self.call(update, asks=False)
        elif kind == "plan":
            yield from self._before_work()
            self._plans += 1
            call_id, plan = f"plan-{self._plans}", {"plan": update.get("entries")}
            yield ToolCall(call_id=call_id, tool="update_plan", arguments=plan, **self.stamp)
            yield ToolResult(call_id=call_id, **self.stamp)
        elif kind == "session_info_update":
            yield SessionInfo(title=fields.text(update.get("title")), **self.stamp)
        elif kind == "usage_update":
            yield from self._charge(fields.mapping(update.get("cost")))
        elif kind not in _QUIET:
            raise UnknownRecord

    def call(self, update: JsonObject, *, asks: bool) -> Iterator[Event]:
        given = fields.identifier(update.get("toolCallId"))
        if given is None:
            return
        if given not in self.calls:
            if given in self._uses and update.get("sessionUpdate") == "tool_call_update":
                return  # a late word on a call that has ended
            uses = self._uses[given] = self._uses.get(given, 0) + 1
            self.calls[given] = Call(given if uses == 1 else f"{given}#{uses}")
            yield from self._before_work()
        yield from self.calls[given].update(update, self.terminals, self.stamp, asks=asks)
        if self.calls[given].has_ended:
            del self.calls[given]

    def end_turn(self, stop_reason: str | None, error: str | None = None) -> Iterator[Event]:
        yield from self.flush()
        self._is_running = False
        if failure := error or _FAILURES.get(stop_reason or ""):
            yield Message(role="system", text=failure, failed=True, **self.stamp)
        yield TurnEnd(**self.stamp)

    def flush(self) -> Iterator[Event]:
        text, kind, self._pieces = "".join(self._pieces).strip(), self._speaker[0], []
        if text and kind == "user_message_chunk":
            yield from self.prompt(text)
        elif text:
            yield Message(role="assistant", text=text, reasoning=kind == "agent_thought_chunk", **self.stamp)

    def _chunk(self, kind: object, update: JsonObject) -> Iterator[Event]:
        text, speaker = fields.words([update.get("content")]), (kind, update.get("messageId"))
        if text and (speaker != self._speaker or not self._pieces):
            yield from self.flush() if kind == "user_message_chunk" else self._before_work()
            self._speaker = speaker
        self._pieces += [text] if text else []

    def _before_work(self) -> Iterator[Event]:
        """Opens a turn if none is open, since a recording of the agent's side alone has no prompts."""
        yield from self.flush()
        if not self._is_running:
            yield from self.prompt("")

    def _charge(self, cost: JsonObject) -> Iterator[Event]:
        """Counts the cost, which the agent states as the session's total so far."""
        if cost.get("currency") == "USD" and (total := stated_cost(cost.get("amount"))):
            self._cost, spent = total, stated_cost(total - self._cost_before_turn)
            yield Message(id=f"cost-{self._turns}", role="system", text="", cost=spent, **self.stamp)

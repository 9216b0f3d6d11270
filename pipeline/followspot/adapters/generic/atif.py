"""ATIF, the Agent Trajectory Interchange Format, as Harbor's agents and several converters write it."""

from collections.abc import Iterator
from typing import Any
from zlib import crc32

from followspot.adapters import fields
from followspot.adapters.base import Adapter, Origin, Stamp, UnknownRecord
from followspot.adapters.result_text import StatedActions
from followspot.adapters.unmarked import QUIET_END
from followspot.adapters.usage import split_usage, stated_cost
from followspot.errors import BadRecord
from followspot.events import Event, Message, Role, SessionInfo, ToolResult, TurnEnd, Usage
from followspot.util.jsontext import JsonObject, objects_in

_ROLES: dict[str, Role] = {"user": "user", "agent": "assistant", "assistant": "assistant"}


class Atif(Adapter):
    name = "atif"
    title = "ATIF trajectory"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._session_ids: set[str] = set()

    @classmethod
    def recognises(cls, record: JsonObject) -> bool:
        return (fields.text(record.get("schema_version")) or "").upper().startswith("ATIF")

    def read(self, record: JsonObject) -> Iterator[Event]:
        if not (self.recognises(record) or "steps" in record):
            raise UnknownRecord
        if not isinstance(record.get("steps"), list):
            raise BadRecord("an ATIF trajectory needs a list of `steps`")
        parent = fields.mapping(record.get("parent_trajectory_ref"))
        session_id = self._claim(record.get("session_id"), record.get("trajectory_id"))
        yield from self._trajectory(record, session_id, fields.identifier(parent.get("session_id")))

    def _trajectory(self, trajectory: JsonObject, session_id: str, parent_id: str | None) -> Iterator[Event]:
        # A subagent may share its parent's `session_id`; `trajectory_id` is its own.
        children = [
            (child, self._claim(child.get("trajectory_id"), child.get("session_id")))
            for child in objects_in(trajectory.get("subagent_trajectories"))
        ]
        yield from _Trajectory(trajectory, session_id).events(parent_id)
        for child, child_id in children:
            yield from self._trajectory(child, child_id, session_id)

    def _claim(self, *names: Any) -> str:
        """The first of a trajectory's names that no other in this recording has."""
        given = [name for name in map(fields.identifier, names) if name] or [self.origin.session_id]
        free = next((name for name in given if name not in self._session_ids), None)
        session_id = free or f"{given[0]}#{len(self._session_ids) + 1}"
        self._session_ids.add(session_id)
        return session_id


class _Trajectory:
    def __init__(self, root: JsonObject, session_id: str) -> None:
        self._root = root
        self._steps = [step for step in objects_in(root.get("steps")) if not step.get("is_copied_context")]
        times = (fields.seconds(step.get("timestamp")) for step in self._steps)
        self._stamp = Stamp(session_id=session_id, time=next(filter(None, times), None))
        self._actions = StatedActions()

    def events(self, parent_id: str | None) -> Iterator[Event]:
        root, agent = self._root, fields.mapping(self._root.get("agent"))
        folders = (fields.mapping(holder.get("extra")).get("cwd") for holder in (root, agent, *self._steps[:1]))
        yield SessionInfo(
            id="trajectory",
            agent=fields.text(agent.get("name")) or Atif.name,
            model=fields.text(agent.get("model_name")),
            cwd=next(filter(None, map(fields.text, (*folders, root.get("project_path")))), None),
            parent_id=parent_id,
            exit_codes=False,
            **self._stamp,
        )
        for place, step in enumerate(self._steps):
            yield from self._step(step, fields.identifier(step.get("step_id")) or str(place), place)
        if totals := fields.mapping(root.get("final_metrics")):
            if not any(step.get("metrics") for step in self._steps):
                usage = split_usage(
                    *(totals.get(f"total_{name}_tokens") for name in ("prompt", "cached", "completion"))
                )
                cost = stated_cost(totals.get("total_cost_usd"))
                yield Message(id="totals", role="assistant", text="", usage=usage, cost=cost, total=True, **self._stamp)
            yield TurnEnd(id=f"end-{len(self._steps)}", **self._stamp)

    def _step(self, step: JsonObject, step_id: str, place: int) -> Iterator[Event]:
        self._stamp["time"] = fields.seconds(step.get("timestamp")) or self._stamp["time"]
        role, text = _ROLES.get(fields.words(step.get("source")), "system"), fields.words(step.get("message"))
        metrics, calls = fields.mapping(step.get("metrics")), objects_in(step.get("tool_calls"))
        yield Message(
            id=f"step-{step_id}-{crc32(text.encode()):08x}",  # a continuation counts its steps from 1 again
            role=role,
            text=text,
            housekeeping=role == "system",
            model=fields.text(step.get("model_name")),
            usage=_usage(metrics),
            cost=stated_cost(metrics.get("cost_usd")),
            ends_turn_after=QUIET_END if role == "assistant" and not calls else None,
            **self._stamp,
        )
        ids = [fields.identifier(call.get("tool_call_id")) or f"{step_id}:{n}" for n, call in enumerate(calls)]
        for call_id, call in zip(ids, calls, strict=True):
            yield self._actions.call(call_id, place, call.get("function_name"), call.get("arguments"), self._stamp)
        notes = fields.mapping(step.get("extra")) if len(calls) == 1 else {}  # a result had no `extra` before 1.7
        for call_id, answer in _paired(ids, objects_in(fields.mapping(step.get("observation")).get("results"))):
            yield from self._result(call_id, answer, notes | fields.mapping(answer.get("extra")))

    def _result(self, call_id: str, answer: JsonObject, extra: JsonObject) -> Iterator[Event]:
        child = next(iter(objects_in(answer.get("subagent_trajectory_ref"))), {})
        result = ToolResult(
            call_id=call_id,
            output=answer.get("content"),
            exit_code=fields.integer((fields.mapping(extra.get("tool_metadata")) or extra).get("exit_code")),
            child_id=fields.identifier(child.get("trajectory_id")) or fields.identifier(child.get("session_id")),
            **self._stamp,
        )
        return self._actions.result(result, extra.get("is_error", extra.get("tool_result_is_error")))


def _usage(metrics: JsonObject) -> Usage | None:
    written = fields.mapping(metrics.get("extra")).get("cache_creation_input_tokens")
    prompt, cached, output = (metrics.get(f"{name}_tokens") for name in ("prompt", "cached", "completion"))
    return split_usage(prompt, cached, output, written)


def _paired(call_ids: list[str], answers: list[JsonObject]) -> list[tuple[str, JsonObject]]:
    """Pairs results with calls. Those that name none go to the other calls in order; a single one answers them all."""
    named = [(source, answer) for answer in answers if (source := fields.identifier(answer.get("source_call_id")))]
    unnamed = [answer for answer in answers if not fields.identifier(answer.get("source_call_id"))]
    answered = {source for source, _ in named}
    waiting = [call_id for call_id in call_ids if call_id not in answered]
    return named + list(zip(waiting, unnamed * len(waiting) if len(unnamed) == 1 else unnamed, strict=False))

"""A scripted agent: it says its lines, really uses its tools, and reports both as events."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from followspot.events import (
    Event,
    Message,
    Role,
    SessionEnd,
    SessionInfo,
    ToolCall,
    ToolProgress,
    ToolResult,
    TurnEnd,
    Usage,
)
from followspot.util.jsontext import as_text
from followspot_cli.demo.tools import Answer, Tools

Permission = Literal["granted", "refused", "unanswered"]

_THINKING = 0.85
_TOOL_LATENCY = 0.25
_A_PERSON_DECIDES = 3.0
_SYSTEM_PROMPT_TOKENS = 3200
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Stage:
    """What the demo's agents share: where events go, the scratch folder and the pace."""

    submit: Callable[[Sequence[Event]], Awaitable[None]]
    folder: Path
    pace: float

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self.pace)


class Agent:
    """One scripted session."""

    def __init__(self, stage: Stage, session_id: str, model: str, tools: Tools) -> None:
        self._stage, self._id, self._model, self._tools = stage, session_id, model, tools
        self._numbers = itertools.count(1)
        self._cached, self._fresh = 0, _SYSTEM_PROMPT_TOKENS

    async def begin(self, agent: str, title: str, prompt: str, **info: Any) -> None:
        cwd = str(self._tools.folder)
        await self._send(SessionInfo(session_id=self._id, agent=agent, title=title, cwd=cwd, model=self._model, **info))
        await self.hear(prompt)

    async def hear(self, text: str, role: Role = "user") -> None:
        self._fresh += _tokens(text)
        await self._send(Message(session_id=self._id, role=role, text=text, housekeeping=role == "system"))

    async def say(self, text: str) -> None:
        await self._send(self._reply(text, text))
        await self._stage.pause(_THINKING)

    async def conclude(self, text: str, *, leaves: bool = False) -> None:
        await self._send(self._reply(text, text), (SessionEnd if leaves else TurnEnd)(session_id=self._id))

    async def use(self, tool: str, permission: Permission | None = None, /, **arguments: Any) -> None:
        call_id = await self._call(tool, arguments)
        if permission is not None:
            await self._send(ToolProgress(session_id=self._id, call_id=call_id, waiting=True))
            if permission == "unanswered":
                return
            await self._stage.pause(_A_PERSON_DECIDES)
            if permission == "refused":
                await self._answer(call_id, Answer("The user refused permission for this call.", refused=True))
                return
            await self._send(ToolProgress(session_id=self._id, call_id=call_id))
        await self._stage.pause(_TOOL_LATENCY)
        await self._answer(call_id, await self._tools.use(tool, arguments, self._progress_of(call_id)))

    async def ask(self, tool: str, reply: Any, /, **arguments: Any) -> None:
        """Uses a tool whose result is a person's reply."""
        call_id = await self._call(tool, arguments)
        await self._stage.pause(_A_PERSON_DECIDES / 2)
        await self._answer(call_id, Answer(reply))

    async def alongside(self, command: str, work: Callable[[str], Awaitable[None]]) -> None:
        """Runs a command in the background, and gives `work` the first thing that it prints."""
        call_id = await self._call("bash", {"command": command, "run_in_background": True})
        started = False

        async def on_output(printed: str) -> None:
            nonlocal started
            if not started and printed.endswith("\n"):
                started = True
                await self._answer(call_id, Answer(printed, background=True))
                await work(printed)

        ended = await self._tools.use("bash", {"command": command}, on_output)
        await self._answer(call_id, ended._replace(background=True))

    async def delegate(
        self, child_id: str, model: str, description: str, prompt: str, work: Callable[["Agent"], Awaitable[str]]
    ) -> None:
        call_id = await self._call("task", {"description": description, "prompt": prompt})
        child = Agent(self._stage, child_id, model, self._tools)
        await child.begin("reviewer", description, prompt, parent_id=self._id, parent_call_id=call_id)
        findings = await work(child)
        await child.conclude(findings, leaves=True)
        await self._answer(call_id, Answer(findings, child_id=child_id))

    async def _call(self, tool: str, arguments: dict[str, Any]) -> str:
        call = ToolCall(session_id=self._id, call_id=f"call-{next(self._numbers)}", tool=tool, arguments=arguments)
        await self._send(self._reply("", as_text(arguments)), call)
        return call.call_id

    async def _answer(self, call_id: str, answer: Answer) -> None:
        self._fresh += _tokens(as_text(answer.output))
        await self._send(ToolResult(session_id=self._id, call_id=call_id, **answer._asdict()))
        await self._stage.pause(_THINKING)

    def _progress_of(self, call_id: str) -> Callable[[str], Awaitable[None]]:
        return lambda printed: self._send(ToolProgress(session_id=self._id, call_id=call_id, output=printed))

    def _reply(self, text: str, written: str) -> Message:
        """Makes a reply, with tokens counted as a model with a prompt cache would report them."""
        usage = Usage(self._fresh, self._cached, _tokens(written))
        self._cached, self._fresh = self._cached + usage.input + usage.output, 0
        return Message(session_id=self._id, role="assistant", text=text, usage=usage, model=self._model)

    async def _send(self, *events: Event) -> None:
        await self._stage.submit(events)


def _tokens(text: str) -> int:
    return len(text) // _CHARACTERS_A_TOKEN + 1

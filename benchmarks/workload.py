"""What a synthetic agent does: 40% Bash, 30% Read, 20% Edit and 10% Write. The same seed gives the same work.

The files' contents are tracked, so that every read and change agrees with those before it.
"""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

ACTIONS_IN_A_TURN = 25

_WORDS = ("cart", "order", "price", "total", "user", "token", "cache", "retry", "queue", "index", "item", "batch")
_LINES_IN_A_FILE = 40
_FAILING_COMMANDS = 0.1

Event = dict[str, Any]


class Action(NamedTuple):
    tool: str
    arguments: dict[str, str]
    output: str
    exit_code: int | None = None
    before: str | None = None
    after: str | None = None
    """The file's text before and after, for an action on a file."""


class Agent:
    def __init__(self, seed: str, cwd: str, body_scale: int = 1) -> None:
        self._random, self._cwd, self._scale = random.Random(seed), cwd, body_scale
        self._files: dict[str, str] = {}

    def act(self) -> Action:
        roll, word = self._random.random(), self._random.choice(_WORDS)
        path = f"{self._cwd}/src/{word}.py"
        if roll < 0.4:
            return self._test(f"tests/test_{word}.py")
        if roll >= 0.9:
            return self._write(path)
        return self._edit(path) if roll >= 0.7 and path in self._files else self._read(path)

    def _test(self, module: str) -> Action:
        failed = self._random.random() < _FAILING_COMMANDS
        output = "".join(f"{module}::test_{n} PASSED\n" for n in range(self._random.randint(3, 30) * self._scale))
        output += f"FAILED {module}::test_sum - assert 3 == 4" if failed else "all passed"
        command = f"pytest {module} -k case{self._random.randrange(10**4)}"
        return Action("Bash", {"command": command}, output, int(failed))

    def _read(self, path: str) -> Action:
        text = self._files[path] = self._files.get(path) or self._code(_LINES_IN_A_FILE * self._scale)
        numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.splitlines(), 1))
        return Action("Read", {"file_path": path}, numbered, before=text, after=text)

    def _edit(self, path: str) -> Action:
        before = self._files[path]
        lines = before.splitlines(keepends=True)
        # Taking lines out again keeps the files of a very long session as large as those of a short one.
        taken = 3 if len(lines) > 1.25 * _LINES_IN_A_FILE * self._scale else 1
        start = self._random.randrange(len(lines) - taken)
        old, new = "".join(lines[start : start + taken]), self._code(2)
        after = self._files[path] = before.replace(old, new, 1)
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return Action("Edit", arguments, f"The file {path} has been updated successfully.", None, before, after)

    def _write(self, path: str) -> Action:
        before = self._files.get(path)
        lines = (before or self._code(_LINES_IN_A_FILE * self._scale)).splitlines(keepends=True)
        lines[self._random.randrange(len(lines))] = self._code(1)
        after = self._files[path] = "".join(lines)
        said = f"The file {path} has been updated successfully." if before else f"File created successfully at: {path}"
        return Action("Write", {"file_path": path, "content": after}, said, None, before, after)

    def _code(self, lines: int) -> str:
        word, number = self._random.choice, self._random.randrange
        return "".join(f"{word(_WORDS)}_{number(10**6)} = {word(_WORDS)}({number(100)})\n" for _ in range(lines))


def session_events(session_id: str, actions: int | None = None, body_scale: int = 1) -> Iterator[Event]:
    """The work in followspot's own format. The session ends after so many actions, or never."""
    cwd, own = "/srv/synthetic/shop", {"session_id": session_id}
    agent = Agent(session_id, cwd, body_scale)
    yield {"type": "session", **own, "agent": "synthetic", "cwd": cwd}
    for number in count() if actions is None else range(actions):
        if number % ACTIONS_IN_A_TURN == 0:
            yield {"type": "message", **own, "role": "user", "text": f"Fix the checkout, from action {number}"}
        action, call = agent.act(), own | {"call_id": f"call-{number}"}
        yield {"type": "tool_call", **call, "tool": action.tool, "arguments": action.arguments}
        yield {"type": "tool_result", **call, "output": action.output, "exit_code": action.exit_code}
    yield {"type": "session_end", **own}


def next_actions(events: Iterator[Event], actions: int) -> Iterator[Event]:
    """The events up to the result of so many more actions."""
    while actions:
        yield (event := next(events))
        actions -= event["type"] == "tool_result"

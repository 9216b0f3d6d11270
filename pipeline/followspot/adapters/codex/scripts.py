"""The commands of a Code Mode script, for rollouts that keep no record of them but the script and what it printed."""

import re
from typing import Any, NamedTuple

from followspot.adapters import fields
from followspot.util.jsontext import JsonObject, as_object

_LONGEST_SCRIPT = 256 * 1024
_MOST_STEPS = 64
_STEP = re.compile(r"\btools\.(exec_command|shell_command|write_stdin)\(")
_STRING = r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)\s*[,}]"""
_COMMAND = re.compile(rf"""["']?\b(?:cmd|command)["']?\s*:\s*{_STRING}""", re.DOTALL)
_PROCESS = re.compile(r"""["']?\bsession_id["']?\s*:\s*(\d{1,12})""")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Step(NamedTuple):
    """One place in a script that runs a command, or polls one."""

    is_poll: bool
    subject: str | None
    """The command, or the number of the polled process. None if the script computes it."""


class Printed(NamedTuple):
    """The answer of a command's tool, as a script printed it."""

    output: str
    exit_code: int | None
    process: str | None


def steps_in(script: Any) -> list[Step]:
    _, *pieces = _STEP.split(fields.words(script)[:_LONGEST_SCRIPT], _MOST_STEPS)
    return [_step(tool, rest) for tool, rest in zip(pieces[::2], pieces[1::2], strict=True)]


def answers_in(output: Any) -> list[Printed]:
    """Returns the whole answers that a script printed, each as a line of JSON."""
    lines = (line for line in fields.words(output).split("\n") if line.startswith("{"))
    return [_printed(answer) for answer in map(as_object, lines) if {"wall_time_seconds", "output"} <= answer.keys()]


def _step(tool: str, arguments: str) -> Step:
    if tool == "write_stdin":
        return Step(True, found[1] if (found := _PROCESS.search(arguments)) else None)
    found = _COMMAND.search(arguments)
    return Step(False, _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), found["text"]) if found else None)


def _printed(answer: JsonObject) -> Printed:
    code, process = fields.integer(answer.get("exit_code")), fields.identifier(answer.get("session_id"))
    return Printed(fields.words(answer["output"]), code, process)

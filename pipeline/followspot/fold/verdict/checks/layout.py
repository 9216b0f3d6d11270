"""Divides a line's output among its commands, by what its `echo`s printed, and learns from them how commands ended."""

import re
from collections.abc import Collection

from followspot.fold.verdict.checks.output import Text
from followspot.fold.verdict.checks.pipes import Pipes, View
from followspot.tools.flow import Fate
from followspot.tools.shell import Command, Node

_ECHOES = frozenset({"echo", "printf", "write-host", "write-output"})
_QUIET = frozenset(
    {"", "cd", "set", "export", "unset", "true", ":", "exit", "sleep", "mkdir", "rm", "mv", "cp", "touch", "chmod"}
    | {"source", ".", "set-location"}
)
_LOG_READERS = re.compile(
    r"(?:cat|tail|head|grep|rg|get-content) .*\.(?:log|out|output|txt)\b|gh run view|\S+ (?:compose )?logs"
)
_CODE = re.compile(r"\$\?|\$LASTEXITCODE|\$\{?(?:PIPESTATUS\[(\d)\]|pipestatus\[(\d)\]|PIPESTATUS)\}?")
_STASH_LINES = {"stash": "Saved working directory", "pop": "Dropped refs/stash"}
_MOST_MARKS = 32
_MARK_LENGTH = 200


class Layout:
    """A line's output, cut into parts at the lines that can be told to be those of an `echo`."""

    def __init__(self, commands: list[Command], pipes: Pipes, lines: list[str], *, is_whole: bool) -> None:
        self.known: dict[Node, Fate] = {}
        """How commands and pipelines ended, as far as the echoes show."""
        self._pipes = pipes
        self._parts: list[list[str]] = []
        self._part_of: dict[Command, int] = {}
        self._printers: list[Command] = []
        start, marks = 0, iter(range(_MOST_MARKS))
        for command in commands:
            self._part_of[command] = len(self._parts)
            is_echo = command.program in _ECHOES
            if (is_echo or "stash" in command.words[:4]) and next(marks, None) is not None:
                at = self._find_mark(command, lines, start, is_whole)
                if at is not None:
                    self._parts.append(lines[start:at])
                    start = at + 1
            elif command.program not in _QUIET and not pipes.is_filter(command) and command.streams.output[:1] == "&":
                self._printers.append(command)
        self._parts.append(lines[start:])

    def text(self, view: View) -> Text:
        """The part in which a command's output is."""
        if view.loses_output and not view.errors_apart:
            return Text()
        own = self._part_of[view.shown_by]
        taken = {self._part_of[printer] for printer in self._printers}
        ends = {0, len(self._parts) - 1} - taken if view.errors_apart else set()
        return Text.of([line for part in sorted({own, *ends}) for line in self._parts[part]])

    def are_together(self, one: View, other: View) -> bool:
        is_shown = not (other.loses_output and not other.errors_apart)
        return is_shown and self._part_of[one.shown_by] == self._part_of[other.shown_by]

    def strangers(self, view: View, own: Collection[Command]) -> list[Command]:
        """The commands, other than the given ones, that may have printed into the same part."""
        part = self._part_of[view.shown_by]
        return [one for one in self._printers if self._part_of[one] == part and one not in own]

    def _find_mark(self, command: Command, lines: list[str], start: int, is_whole: bool) -> int | None:
        view = self._pipes.view(command)
        if view.shown_by is not command or view.loses_output or self._pipes.is_in_loop(command):
            return None
        if command.program not in _ECHOES:
            opening = _STASH_LINES["pop" if "pop" in command.words else "stash"]
            return next((at for at in range(start, len(lines)) if lines[at].startswith(opening)), None)
        words = [word for word in command.words[1:] if word != "-e"]
        said = " ".join(words).removeprefix("\\n").removesuffix("\\n").strip()
        code = _CODE.search(said)
        before, after = (said[: code.start()], said[code.end() :]) if code else (said, "")
        if not said or len(said) > _MARK_LENGTH or said.startswith("-n") or set(before + after) & set("$`\\%\n*"):
            return None
        for at in range(start, len(lines)):
            if lines[at].startswith(before) and lines[at].endswith(after):
                number = lines[at][len(before) : len(lines[at]) - len(after)]
                if number.isdecimal() if code else not number:
                    self.known[command] = Fate.PASSED
                    if code:
                        self._note_code(command, code, Fate.PASSED if number == "0" else Fate.FAILED)
                    return at
        if is_whole and view.shows_all(len(lines)) and not code and not any(said in line for line in lines):
            self.known[command] = Fate.SKIPPED
        return None

    def _note_code(self, echo: Command, code: re.Match[str], fate: Fate) -> None:
        before = self._pipes.ran_before(echo)
        if before is None:
            return
        if "pipestatus" not in code[0].lower():
            self.known[before] = fate
            return
        stages = before.pipelines[-1].stages
        index = int(code[2]) - 1 if code[2] else int(code[1] or 0)  # zsh counts from 1
        if 0 <= index < len(stages):
            self.known[stages[index]] = fate | Fate.SKIPPED


def reads_a_log(command: Command) -> bool:
    return _LOG_READERS.match(" ".join([command.program, *command.words[1:8]])[:_MARK_LENGTH]) is not None

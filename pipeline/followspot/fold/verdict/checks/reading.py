"""Reads the checks of one command line from its text, output and exit code."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from msgspec.structs import replace

from followspot.fold.runs import CheckOutcome, CheckSettings, Run
from followspot.fold.verdict.checks.attribution import Reading, read_together
from followspot.fold.verdict.checks.calls import Call, Place, call_of
from followspot.fold.verdict.checks.judging import passed_in_silence, said_outcome, swallowed_by
from followspot.fold.verdict.checks.layout import Layout, reads_a_log
from followspot.fold.verdict.checks.output import is_chatter, lines_of, trouble_in
from followspot.fold.verdict.checks.pipes import Pipes, View
from followspot.fold.verdict.checks.records import runs_of
from followspot.tools.flow import Fate, fates
from followspot.tools.shell import Block, Command, Node, parse

_DEFAULTS = CheckSettings()
_MOST_CALLS = 12
_SHORT = 256
_PATH_LENGTH = 1000
_INTERRUPTED = frozenset({130, 141, 143})
_NOT_FOUND = frozenset({126, 127})
_MOVES = frozenset({"cd", "pushd", "set-location"})
_NEVER_FAIL = frozenset({"echo", "printf", "true", ":", "set", "export", "unset", "sleep", "pwd", "tee", "sort", "wc"})
_NO_FOLDER = re.compile(r"cd:.*(?:[Nn]o such file|can't cd|[Nn]ot a directory)")
_END_ELSEWHERE = ("Output too large", "Output is being written to")
"""An agent's notes that it has put a command's output, or the end of it, into a file."""
_GIT_VERB = re.compile(r"(?:-[Cc] \S+ )*(stash(?: (?!-)\S+)?|commit)(?: |$)")


def read_checks(
    command: str,
    output: str,
    exit_code: int | None,
    folder: str | None = None,
    settings: CheckSettings | None = None,
    *,
    workdir: str | None = None,
    stashed: bool = False,
) -> list[Run]:
    """The checks and deliveries of a command line, in order, without those that it is known to have skipped.

    `folder` is the session's, `workdir` the one among the call's arguments, and `stashed` the state before the line.
    """
    place = Place(folder or "")
    find_calls = _remembered_calls if len(command) + len(place.home) + len(workdir or "") <= _SHORT else _calls_of
    script, calls = find_calls(command, place.moved_to(workdir) if workdir else place, settings or _DEFAULTS)
    if not calls:
        return []
    line = _Line(script, calls, output, exit_code)
    stashes = line.stashes(stashed)
    return [replace(run, stashed=stashes[one.call.command]) for one in line.readings for run in line.runs(one)]


def stashed_after(command: str, output: str, exit_code: int | None, *, stashed: bool = False) -> bool:
    """Whether the changes are stashed after the line, given whether they were before it."""
    if not stashed and "stash" not in command:
        return False
    script, calls = _calls_of(command, Place(), _DEFAULTS)
    return _Line(script, calls, output, exit_code).stashes(stashed)[script]


def overrides_safeguards(command: str) -> bool:
    """Whether a line has a forced push, or a delivery that skips its hooks, however it ended."""
    return any(call.forced or call.skips_hooks for call in _calls_of(command, Place(), _DEFAULTS)[1])


def _calls_of(line: str, place: Place, settings: CheckSettings) -> tuple[Block, list[Call]]:
    """A line's tree and its calls. A task of unknown kind is looked into only where no check is known."""
    script = parse(line)
    calls = list(_calls_in(script, place, settings))
    return script, [call for call in calls if call.kinds][-_MOST_CALLS:] or calls[-1:]


_remembered_calls = lru_cache(256)(_calls_of)


def _calls_in(script: Block, place: Place, settings: CheckSettings) -> Iterator[Call]:
    places = [place]
    for command in script.commands:
        if command.program in _MOVES and command.words[1:] and command.words[-1] != "-":
            places.append(places[-1].moved_to(command.words[-1][:_PATH_LENGTH]))
        elif command.program in _MOVES or command.program == "popd":
            places = places[:-1] or places
        elif call := call_of(command, places[-1], settings):
            yield call


class _Line:
    """One command line that has ended. The exit code is trusted first, then the echoes, then the runners' words."""

    def __init__(self, script: Block, calls: list[Call], output: str, exit_code: int | None) -> None:
        self._script, self._commands = script, script.commands
        self._code = None if exit_code in _INTERRUPTED else exit_code
        self._has_ended = self._code is not None
        self._is_zero = not exit_code
        self._pipes = Pipes(script)
        lines, is_whole = lines_of(output)
        self._output = "\n".join(lines)
        self._lacks_end = any(note in self._output for note in _END_ELSEWHERE)
        is_whole = is_whole and not (self._lacks_end or "truncated" in self._output)
        layout = Layout(self._commands, self._pipes, lines, is_whole=is_whole and self._has_ended)
        self._near_log: set[Reading] = set()
        self._known: dict[Node, Fate] = {}
        self._fates = dict.fromkeys(self._commands, Fate.ANY)
        if self._code is not None:
            self._learn({script: Fate.FAILED if self._code else Fate.PASSED})
        self._passed = {command for command, fate in self._fates.items() if fate == Fate.PASSED}
        self.readings = self._read(calls, layout, is_whole)
        if len(self._passed) < len(self._commands):
            self._settle(layout.known)

    def runs(self, reading: Reading) -> list[Run]:
        fate = self._fates[reading.call.command]
        if fate == Fate.SKIPPED:
            return []
        outcome: CheckOutcome = "failed" if fate == Fate.FAILED else "passed" if fate == Fate.PASSED else "unknown"
        if reading.call.runner.exits_zero and outcome != "failed" and not reading.call.formatter:
            is_clean = said_outcome(reading) == "passed" or (outcome == "passed" and passed_in_silence(reading))
            outcome = "failed" if reading.failures else "passed" if is_clean else "unknown"
        if outcome == "passed" and self._is_zero and (swallower := swallowed_by(reading)):
            runs = runs_of(reading, "failed")
            return [replace(run, hidden=True, hidden_by=swallower) if run.outcome == "failed" else run for run in runs]
        if outcome == "failed" and self._code in _NOT_FOUND and not reading.failures:
            reading.refusal = reading.refusal or trouble_in(reading.text.body) or f"exit code {self._code}"
        runs = runs_of(reading, outcome)
        if not self._is_zero:
            return runs
        hidden_by = reading.view.masked_by if self._has_ended else None
        return [replace(run, hidden=True, hidden_by=hidden_by) if run.outcome == "failed" else run for run in runs]

    def stashes(self, stashed: bool) -> dict[Node, bool]:
        """Whether the changes are stashed at each command, and after the whole script."""
        states: dict[Node, bool] = {}
        for command in self._commands:
            states[command] = stashed
            verb = _GIT_VERB.match(" ".join(command.words[1:8])) if command.program == "git" else None
            if verb is None or self._fates[command] == Fate.SKIPPED:
                continue
            if verb[1] in ("stash", "stash push", "stash save"):
                keeps_work = "--keep-index" in command.words or "No local changes to save" in self._output
                stashed = stashed or not (keeps_work or self._fates[command] == Fate.FAILED)
            elif verb[1] not in ("stash list", "stash show"):
                stashed = False
        return states | {self._script: stashed}

    def _read(self, calls: list[Call], layout: Layout, is_whole: bool) -> list[Reading]:
        views = [self._view(call) for call in calls]
        own = {call.command for call in calls} | {view.shown_by for view in views}
        readings: list[Reading] = []
        groups: list[list[Reading]] = []
        for call, view in zip(calls, views, strict=True):
            text, strangers = layout.text(view), layout.strangers(view, own)
            shows_all = is_whole and view.shows_all(text.lines, has_start=text.has_start and len(calls) == 1)
            reading = Reading(call, view, text, shows_all, is_alone=not strangers)
            if any(map(reads_a_log, strangers)):
                self._near_log.add(reading)
            if groups and layout.are_together(groups[-1][0].view, view):
                groups[-1].append(reading)
            else:
                groups.append([reading])
            readings.append(reading)
        for group in groups:
            read_together(group, self._passed)
        return readings

    def _view(self, call: Call) -> View:
        view = self._pipes.view(call.command)
        return replace(view, garbled=True) if self._lacks_end or call.reports_to_file else view

    def _settle(self, echoed: Mapping[Node, Fate]) -> None:
        """Learns what the exit code leaves open."""
        self._learn({one: Fate.PASSED | Fate.SKIPPED for one in self._commands if self._cannot_fail(one)})
        if _NO_FOLDER.search(self._output):
            self._learn({next((one for one in self._commands if one.program == "cd"), self._script): Fate.FAILED})
        self._learn(echoed)
        readings = [one for one in self.readings if one not in self._near_log]
        said = {one.call.command: said_outcome(one) for one in readings if not one.call.runner.exits_zero}
        for outcome, fate in (("failed", Fate.FAILED), ("passed", Fate.PASSED)):
            for command in (command for command, its in said.items() if its == outcome):
                self._learn({command: fate})
        for reading in readings:
            command = reading.call.command
            if self._fates[command] == Fate.RAN and self._may_trust_silence(reading) and passed_in_silence(reading):
                self._learn({command: Fate.PASSED})
        # The line failed, and only a check can have failed it. The first that is in doubt is the likeliest.
        doubtful = [one.call.command for one in self.readings if self._fates[one.call.command] & Fate.FAILED]
        is_unexplained = self._code and doubtful and all(self._fates[one] != Fate.FAILED for one in doubtful)
        if is_unexplained and not self._is_possible(dict.fromkeys(doubtful, Fate.PASSED | Fate.SKIPPED)):
            self._learn({doubtful[0]: Fate.FAILED})

    def _may_trust_silence(self, reading: Reading) -> bool:
        """With no exit code, a command may still be running, and a note of that may be all its output."""
        return self._has_ended or (self._is_zero and is_chatter(reading.text.body))

    def _cannot_fail(self, command: Command) -> bool:
        if command.program in _MOVES:
            return not _NO_FOLDER.search(self._output)
        is_filter = command.program in ("head", "tail", "cat") and self._pipes.is_filter(command)
        return is_filter or command.program in _NEVER_FAIL or (not command.words and bool(command.prefix))

    def _is_possible(self, more: Mapping[Node, Fate]) -> bool:
        return fates(self._script, {**self._known, **more}) is not None

    def _learn(self, more: Mapping[Node, Fate]) -> None:
        """Takes facts in, unless they contradict what is known already."""
        more = {node: fate & self._known.get(node, Fate.ANY) for node, fate in more.items()}
        if all(isinstance(node, Command) and self._fates[node] == fate for node, fate in more.items()):
            return
        if (found := fates(self._script, self._known | more)) is not None:
            self._known |= more
            self._fates = found

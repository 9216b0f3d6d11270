"""A file's history: the actions that touched it, and what each did to it."""

from collections.abc import Iterator

from msgspec import Struct

from followspot.events import FileReport
from followspot.fold.entries import Action
from followspot.fold.files.changes import Operation
from followspot.fold.files.operations import operations_of, reported_operations
from followspot.fold.files.paths import identity, resolve
from followspot.fold.state import SessionState, action_key, file_key


def operations_in(action: Action) -> list[Operation]:
    """The action's file operations, one for each of its touches."""
    if action.row is None or action.call is None or action.plain:
        return []
    if action.row.kind == "terminal":
        return reported_operations(action.result.files) if action.result else []
    return operations_of(action.row.kind, action.call)


def reports_of(action: Action) -> dict[str, FileReport]:
    """What the agent said of the files that the action changed, by identity."""
    reports = reversed(action.result.files) if action.result else ()
    return {identity(resolve(report.path, action.cwd)): report for report in reports}


class FileStep(Struct, frozen=True):
    """One entry in a file's history."""

    action: Action
    number: int
    """Which of the action's touches it is."""
    report: FileReport | None
    """What the agent said of the file, if anything."""


class Histories:
    """Reads files' histories. The actions' touches must be final.

    Each action is parsed once, since a patch can touch thousands of files.
    """

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._indexes: dict[str, tuple[dict[tuple[str, int], int], dict[str, FileReport]]] = {}
        self._operations: dict[str, list[Operation]] = {}

    def steps(self, file: str, start: int, stop: int) -> Iterator[FileStep]:
        """A range of the history of the file with this identity."""
        keys = [action_key(call_id) for call_id in self._state.slice(file_key(file), start, stop)]
        self._state.fetch(keys)
        for step, key in enumerate(keys, start):
            action = self._state.get(key, Action)
            assert action is not None
            numbers, reports = self._indexes.get(key) or self._indexes.setdefault(key, _index(action))
            yield FileStep(action, numbers[file, step], reports.get(file))

    def operation(self, step: FileStep) -> Operation:
        assert step.action.row is not None
        call_id = step.action.row.id
        if call_id not in self._operations:
            self._operations[call_id] = operations_in(step.action)
        return self._operations[call_id][step.number]

    def remember(self, call_id: str, operations: list[Operation]) -> None:
        self._operations[call_id] = operations


def _index(action: Action) -> tuple[dict[tuple[str, int], int], dict[str, FileReport]]:
    numbers = {(identity(touch.path), touch.step): number for number, touch in enumerate(action.touches)}
    return numbers, reports_of(action)

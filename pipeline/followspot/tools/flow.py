"""Works out from a line's exit code, and from what else is known, how each of its commands can have ended.

It follows every path through the tree at once. Paths that end alike are merged, so the work is linear.
"""

from collections.abc import Mapping
from enum import IntFlag
from typing import TypeAlias

from msgspec import Struct

from followspot.tools.shell import Block, Branch, Chain, Command, Node, Pipeline, children


class Fate(IntFlag):
    """The ways in which a command can have ended. Several together mean that it is not known which."""

    PASSED = 1
    FAILED = 2
    SKIPPED = 4
    RAN = PASSED | FAILED
    ANY = RAN | SKIPPED


class _End(Struct, frozen=True, cache_hash=True):
    """How a path ends: with code 0 or not, and whether it leaves the shell."""

    ok: bool
    exits: bool = False


_OK, _FAILED = _End(True), _End(False)
_PASSED_BIT, _FAILED_BIT, _SKIPPED_BIT, _ANY_BITS, _BITS = 1, 2, 4, 7, 3
_FATES = [Fate(bits) for bits in range(_ANY_BITS + 1)]

Known: TypeAlias = Mapping[Node, Fate]
_Paths: TypeAlias = dict[_End, int]
"""For each end, the fates met on the paths to it: three bits for each command."""


def fates(script: Block, known: Known) -> dict[Command, Fate] | None:
    """The fates that each command can have met, given those known of any nodes. None if they contradict each other."""
    paths = _Walk(script.commands, known).through(script, tested=False)
    met = 0
    for bits in paths.values():
        met |= bits
    return {one: _FATES[met >> at * _BITS & _ANY_BITS] for at, one in enumerate(script.commands)} if paths else None


class _Walk:
    def __init__(self, commands: list[Command], known: Known) -> None:
        self._shifts = {command: at * _BITS for at, command in enumerate(commands)}
        self._known = {node: int(fate) for node, fate in known.items()}

    def through(self, node: Node, tested: bool) -> _Paths:
        """The paths through a node. Where its code is `tested`, as before `||`, `set -e` does not apply."""
        if isinstance(node, Command):
            paths = self._command(node)
        elif isinstance(node, Pipeline):
            paths = self._pipeline(node, tested)
        elif isinstance(node, Chain):
            paths = self._chain(node, tested)
        else:
            paths = self._block(node, tested) if isinstance(node, Block) else self._branch(node, tested)
        if (allowed := self._known.get(node)) is None:
            return paths
        return {end: met for end, met in paths.items() if allowed & (_PASSED_BIT if end.ok else _FAILED_BIT)}

    def _past(self, node: Node, end: _End) -> _Paths:
        """The path that skips a node, unless part of it is known to have run."""
        met, waiting = 0, [node]
        while waiting:
            part = waiting.pop()
            if not self._known.get(part, _ANY_BITS) & _SKIPPED_BIT:
                return {}
            if isinstance(part, Command):
                met |= _SKIPPED_BIT << self._shifts[part]
            waiting += children(part)
        return {end: met}

    def _command(self, command: Command) -> _Paths:
        shift, exits = self._shifts[command], command.program == "exit"
        paths = {_End(True, exits): _PASSED_BIT << shift, _End(False, exits): _FAILED_BIT << shift}
        if exits and command.words[-1].isdecimal():
            del paths[_End(command.words[-1] != "0", exits)]
        return paths

    def _pipeline(self, pipeline: Pipeline, tested: bool) -> _Paths:
        paths = self.through(pipeline.stages[0], tested or pipeline.negated)
        for stage in pipeline.stages[1:]:
            before, paths, ends = paths, {}, self.through(stage, tested)
            for earlier, met in before.items():
                for end, more in ends.items():
                    _add(paths, {_End(end.ok and (earlier.ok or not pipeline.pipefail)): more}, met)
        return {_End(not end.ok, end.exits): met for end, met in paths.items()} if pipeline.negated else paths

    def _chain(self, chain: Chain, tested: bool) -> _Paths:
        paths = {_OK: 0}
        for joint, pipeline in zip(["&&", *chain.joints], chain.pipelines, strict=True):
            is_last = pipeline is chain.pipelines[-1]
            ends = self.through(pipeline, tested or not is_last)
            if is_last and chain.exits_on_error and not (tested or pipeline.negated) and _FAILED in ends:
                _add(ends, {_End(False, True): ends.pop(_FAILED)})
            before, paths = paths, {}
            for end, met in before.items():
                runs = not end.exits and end.ok == (joint == "&&")
                _add(paths, ends if runs else self._past(pipeline, end), met)
        return _ending(paths, _OK) if chain.background else paths

    def _block(self, block: Block, tested: bool) -> _Paths:
        paths = {_OK: 0}
        for chain in block.chains:
            before, paths, ends = paths, {}, self.through(chain, tested)
            for end, met in before.items():
                _add(paths, self._past(chain, end) if end.exits else ends, met)
        if block.loop:  # the code is the last round's, and says nothing of the others
            left = {end: met for end, met in paths.items() if end.exits}
            rounds = {end: met for end, met in paths.items() if not end.exits}
            return left | _ending(rounds, _OK) | _ending(rounds, _FAILED)
        if block.subshell:
            before, paths = paths, {}
            for end, met in before.items():
                _add(paths, {_End(end.ok): met})
        return paths

    def _branch(self, branch: Branch, tested: bool) -> _Paths:
        paths: _Paths = {}
        arms = {True: self.through(branch.then, tested), False: self.through(branch.otherwise, tested)}
        for end, met in self.through(branch.condition, tested=True).items():
            for skipped in self._past(branch.otherwise if end.ok else branch.then, end).values():
                _add(paths, arms[end.ok], met | skipped)
        return paths


def _add(paths: _Paths, more: _Paths, earlier: int = 0) -> None:
    for end, met in more.items():
        paths[end] = paths.get(end, 0) | met | earlier


def _ending(paths: _Paths, end: _End) -> _Paths:
    """The same paths, all with one end."""
    merged: _Paths = {}
    for met in paths.values():
        _add(merged, {end: met})
    return merged

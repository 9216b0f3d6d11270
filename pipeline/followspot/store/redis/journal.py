"""Checks and repairs the journal of the embedded Redis, which a power cut can damage.

Redis itself drops a last command that is cut off, but refuses to start on anything else that it cannot parse.
"""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import hiredis

from followspot import limits


class Journal:
    """The append-only files in a Redis's folder. Every method may raise OSError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._manifest = folder / "appendonlydir" / "appendonly.aof.manifest"

    def zeros_at_end(self) -> int:
        """Counts the bytes that were never written. They hold no command, so it is safe to cut them off."""
        files = self._files()
        return files[-1].stat().st_size - _written_size(files[-1]) if files else 0

    def cut_zeros(self) -> Path:
        """Cuts off the zeros at the end, and returns a copy of the file as it was."""
        last = self._files()[-1]
        copy = self._folder / f"{last.name}.before-repair-{time.strftime('%Y%m%d-%H%M%S')}"
        try:
            shutil.copy(last, copy)
        except OSError:
            copy.unlink(missing_ok=True)
            raise
        os.truncate(last, _written_size(last))
        return copy

    def damaged_file(self) -> Path | None:
        """Finds a file that Redis cannot read even without the zeros at its end. It reads the whole journal."""
        return next((file for file in self._files() if not _holds_only_commands(file)), None)

    def recipe(self, program: Path) -> str:
        """Says how to repair other damage by hand. `program` is the server, whose tools lie beside it."""
        tool = program.with_name(program.name.replace("-server", "-check-aof"))
        target = self._manifest if self._manifest.exists() else self._files()[-1]
        command = shlex.join([str(tool), "--fix", str(target)])
        return f"Restore a backup, or copy {self._folder} and run `{command}`, which drops all after the damage."

    def _files(self) -> list[Path]:
        """The files in the order in which Redis reads them. Before version 7 there is one, and no manifest."""
        if not self._manifest.exists():
            return list(self._folder.glob("appendonly.aof"))
        entries = (line.split() for line in self._manifest.read_text(errors="replace").splitlines())
        current = (words[1] for words in entries if words[:1] == ["file"] and words[5:6] in (["b"], ["i"]))
        return [self._manifest.with_name(name) for name in current]


def _written_size(path: Path) -> int:
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - limits.MIB, 0))
            if written := len(file.read(end - start).rstrip(b"\0")):
                return start + written
            end = start
    return 0


def _holds_only_commands(path: Path) -> bool:
    parser = hiredis.Reader()
    try:
        for chunk in _written_chunks(path):
            parser.feed(chunk)
            if not all(isinstance(command, list) for command in iter(parser.gets, False)):
                return False
    except hiredis.ProtocolError:
        return False
    return True


def _written_chunks(path: Path) -> Iterator[bytes]:
    size = _written_size(path)
    with path.open("rb") as file:
        for start in range(0, size, limits.MIB):
            yield file.read(min(limits.MIB, size - start))

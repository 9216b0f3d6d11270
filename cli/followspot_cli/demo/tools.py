"""The scripted agents' tools. Each really does its work, in one copy of the shop."""

import asyncio
import json
import os
import re
import shlex
import sqlite3
import sys
import tomllib
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, build_opener

from followspot.events import FileReport
from followspot.fold.files.changes import Edit
from followspot.fold.files.patch import parse_patch

OnOutput = Callable[[str], Awaitable[None]]
"""Is given all that a command has printed so far."""


class Answer(NamedTuple):
    """The fields of a tool's result."""

    output: Any
    exit_code: int | None = None
    is_error: bool = False
    refused: bool = False
    background: bool = False
    child_id: str | None = None
    files: list[FileReport] = []  # noqa: RUF012


@cache
def texts() -> dict[str, dict[str, str]]:
    """By path, the shop's files as they are at the `start`, and the agents' `drafts`."""
    return tomllib.loads(files(__package__).joinpath("shop.toml").read_text("utf-8"))


class Tools:
    """The tools of one agent, as methods."""

    def __init__(self, folder: Path, pace: float) -> None:
        self.folder = folder
        self._environment = {
            "PYTHONDONTWRITEBYTECODE": "1",  # a cached module can outlive an edit made within the same second
            "PYTHONPATH": str(folder),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "SHOP_SUPPLIER_DELAY": str(0.3 / pace),
        } | {name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
        for path, text in texts()["start"].items():
            self._save(path, text)

    async def use(self, tool: str, arguments: dict[str, Any], on_output: OnOutput) -> Answer:
        try:
            match tool:
                case "bash":
                    return await self._shell(arguments["command"], on_output)
                case "execute":
                    return await self._python(["-c", arguments["code"]], on_output)
                case "workflow_run":
                    return await self._python([f"scripts/{arguments['name']}.py"], on_output)
            answer = await asyncio.to_thread(getattr(self, tool), **arguments)
        except (OSError, sqlite3.Error) as error:
            return Answer(f"Error: {error}".replace(f"{self.folder}{os.sep}", ""), is_error=True)
        return answer if isinstance(answer, Answer) else Answer(answer)

    def read(self, file_path: str) -> str:
        return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(self._text(file_path).splitlines(), 1))

    def write(self, file_path: str, content: str) -> Answer:
        reports = [FileReport(file_path, True, self._text(file_path))] if (self.folder / file_path).exists() else []
        self._save(file_path, content)
        return Answer(f"Wrote {len(content.splitlines())} lines to {file_path}", files=reports)

    def edit(self, file_path: str, old_string: str, new_string: str) -> str:
        text = self._text(file_path)
        if old_string not in text:
            return f"Error: the text to replace is not in {file_path}"
        self._save(file_path, text.replace(old_string, new_string, 1))
        return f"Edited {file_path}"

    def apply_patch(self, patch: str) -> str:
        edits = [operation for operation in parse_patch(patch) if isinstance(operation, Edit)]
        for edit in edits:
            text, found = edit.applied(self._text(edit.path))
            if found < len(edit.pieces):
                return f"Error: the patch does not fit {edit.path}"
            self._save(edit.path, text)
        return "Updated " + ", ".join(edit.path for edit in edits)

    def grep(self, pattern: str, glob: str) -> str:
        paths = sorted(path.relative_to(self.folder).as_posix() for path in self.folder.glob(glob))
        lines = ((path, *numbered) for path in paths for numbered in enumerate(self._text(path).splitlines(), 1))
        return "\n".join(f"{path}:{number}: {line.strip()}" for path, number, line in lines if re.search(pattern, line))

    def handbook_search(self, query: str) -> str:
        return "".join(f"## {part}" for part in self._text("HANDBOOK.md").split("## ") if query in part.lower())

    def skill(self, name: str) -> str:
        return self._text(f"skills/{name}.md")

    def webfetch(self, url: str) -> str:
        with build_opener(ProxyHandler({})).open(url, timeout=10) as page:
            return str(page.read(), "utf-8")

    def sqlite__query(self, database: str, sql: str) -> list[dict[str, Any]]:
        with closing(sqlite3.connect(self.folder / database)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(sql)]

    def todo_update(self, todos: list[dict[str, str]]) -> dict[str, Any]:
        return self._note("todos", todos)

    def knowledge_add(self, **entry: str) -> dict[str, Any]:
        return self._note("knowledge", entry)

    def automation_create(self, **automation: str) -> dict[str, Any]:
        return self._note("automation", automation)

    def _note(self, name: str, value: Any) -> dict[str, Any]:
        path = f".agent/{name}.json"
        self._save(path, json.dumps(value, indent=2))
        return {"saved": True, "path": path}

    async def _shell(self, line: str, on_output: OnOutput) -> Answer:
        """Runs Python, perhaps piped into `tail`, which keeps the last lines and exits 0 as the real one does."""
        command, _, count = line.partition(" 2>&1 | tail -n ")
        if not count:
            return await self._python(shlex.split(command)[1:], on_output)
        whole = await self._python(shlex.split(command)[1:], lambda _: asyncio.sleep(0))
        return Answer("".join(whole.output.splitlines(keepends=True)[-int(count) :]), exit_code=0)

    async def _python(self, arguments: list[str], on_output: OnOutput) -> Answer:
        """Runs a command with Python, so that the demo needs no shell and no other program."""
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            *arguments,
            cwd=self.folder,
            env=self._environment,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        assert process.stdout is not None
        printed = b""
        try:
            while piece := await process.stdout.read(4096):
                printed += piece
                await on_output(printed.decode(errors="ignore"))
            return Answer(printed.decode(errors="replace"), await process.wait())
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    def _text(self, path: str) -> str:
        return (self.folder / path).read_text("utf-8")

    def _save(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, "utf-8")

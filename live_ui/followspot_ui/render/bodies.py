"""What the inspector shows of an action, a file or a message: some small facts, and its texts as sheets."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from followspot.events import ToolResult
from followspot.fold.entries import Action
from followspot.fold.files.paths import resolve
from followspot.fold.views.detail import diffs_of, raw_of, read_of
from followspot.rows import Kind
from followspot.tools import arguments as spelt
from followspot.tools.status import printed_by, readable
from followspot.util.jsontext import JsonObject, as_object, as_text
from followspot.util.text import join_lines
from followspot_ui.render import markdown
from followspot_ui.render.diffs import DiffSheet
from followspot_ui.render.highlight import language_of
from followspot_ui.render.questions import questions_of
from followspot_ui.render.sheets import Gap, Opening, OutputSheet, Sheet, TextSheet

_BODY_ROWS = 800
_LIST_ITEMS = 500
_ERROR_WRAPPER = "<tool_use_error></tool_use_error>"
_STREAMS = ("output", "aggregated_output", "stdout", "stderr")


@dataclass(slots=True)
class Body:
    """The content of one of the inspector's panes."""

    facts: dict[str, Any] = field(default_factory=dict)
    sheets: dict[str, Sheet] = field(default_factory=dict)

    def opening(self) -> dict[str, Any]:
        """The facts, and under `sheets` the first rows of each, within one budget for them all."""
        openings: dict[str, Opening] = {}
        room = _BODY_ROWS
        for name, sheet in self.sheets.items():
            openings[name] = sheet.opening(room)
            room -= sum(not isinstance(item, Gap) for item in openings[name].items)
        return {**self.facts, "sheets": openings}


@dataclass(frozen=True, slots=True)
class _Subject:
    action: Action
    written: Any
    """The arguments as the model wrote them."""
    arguments: JsonObject
    output: Any
    side_by_side: bool

    def result(self) -> dict[str, Sheet]:
        if self.action.result is not None:
            return {"result": _json_or_text(self.output)}
        return {"result": OutputSheet(self.action.progress)} if self.action.progress else {}


def action_body(action: Action, *, side_by_side: bool = False) -> Body:
    """An action's body. Its `form` is the action's kind, or "tool" if only a call and a result can be shown."""
    assert action.row is not None
    assert action.call is not None
    written, output = action.call.arguments, action.result.output if action.result else None
    subject = _Subject(action, written, as_object(written), output, side_by_side)
    body = None if action.plain else _BUILDERS.get(action.row.kind, _call_and_result)(subject)
    form = "tool" if body is None else action.row.kind
    body = body or _call_and_result(subject)
    body.facts.update(row=action.row, form=form, only_error=_is_only_error(action.row.error, output))
    return body


def raw_body(action: Action) -> Body:
    raw = raw_of(action)
    texts = {"call": raw.call, "result": raw.result}
    return Body(sheets={name: TextSheet(text) for name, text in texts.items() if text is not None})


def prose_body(text: str) -> Body:
    if len(text) > markdown.LONGEST:
        return Body(sheets={"prose": TextSheet(text)})
    return Body({"prose": markdown.markdown(text)})


def _is_only_error(error: str | None, output: Any) -> bool:
    """Whether the error, which the header shows, is all that the result says."""
    return error is not None and readable(output).replace(error, "", 1).strip() in ("", _ERROR_WRAPPER)


def _json_or_text(value: Any) -> Sheet:
    text = readable(value)
    if text[:64].lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError, orjson.JSONEncodeError):
            # Numbers stay as they were spelt: a long id must not become 1.2e+22.
            spelt_out = json.loads(text, parse_int=orjson.Fragment, parse_float=orjson.Fragment, strict=False)
            return TextSheet(orjson.dumps(spelt_out, option=orjson.OPT_INDENT_2).decode(), "json")
    return OutputSheet(text)


def _call_and_result(subject: _Subject) -> Body:
    call = "" if subject.written is None else as_text(subject.written)
    return Body(sheets={"call": _json_or_text(call), **subject.result()})


def _terminal(subject: _Subject) -> Body | None:
    action, command = subject.action, spelt.command(subject.arguments)
    if command is None:
        return None
    folder = spelt.text(subject.arguments, spelt.FOLDER)
    output = _printed(action.result) if action.result else action.progress or ""
    changes = _diffs(subject)
    return Body(
        {"folder": resolve(folder, action.cwd) if folder else action.cwd, **changes.facts},
        {"command": TextSheet(command, "bash"), "output": OutputSheet(output), **changes.sheets},
    )


def _printed(result: ToolResult) -> str:
    """A command's output, joined if the tool answered with an object of streams."""
    wrapper = result.output if isinstance(result.output, dict) else {}
    streams = [text for name in _STREAMS if isinstance(text := wrapper.get(name), str)]
    if not streams:
        return printed_by(result)
    return "\n".join(text.removesuffix("\n") for text in dict.fromkeys(streams) if text)


def _read(subject: _Subject) -> Body | None:
    if read := read_of(subject.action):
        sheet = TextSheet(join_lines(read.lines), language_of(read.path), read.start_line)
        lines = {"first": read.start_line, "last": read.start_line + len(read.lines) - 1}
        return Body({"path": read.path, "lines": lines}, {"file": sheet})
    path = spelt.text(subject.arguments, spelt.PATH)
    return Body({"path": resolve(path, subject.action.cwd)}, subject.result()) if path else None


def _edit(subject: _Subject) -> Body | None:
    changes = _diffs(subject)
    return Body(changes.facts, changes.sheets | subject.result()) if changes.sheets else None


def _diffs(subject: _Subject) -> Body:
    diffs = diffs_of(subject.action)
    sheets: dict[str, Sheet] = {
        f"diff-{number}": DiffSheet(one.summary.path, one.hunks, side_by_side=subject.side_by_side)
        for number, one in enumerate(diffs)
    }
    return Body({"diffs": [one.summary for one in diffs]}, sheets)


def _code(subject: _Subject) -> Body | None:
    code = spelt.free_text(subject.written, spelt.CODE)
    if code is None:
        return None
    assert subject.action.row is not None
    usual = "python" if "python" in subject.action.row.tool.lower() else "typescript"
    language = spelt.text(subject.arguments, ("language",)) or usual
    return Body(sheets={"code": TextSheet(code, language, first_line=1), **subject.result()})


def _question(subject: _Subject) -> Body | None:
    questions = questions_of(subject.arguments, subject.output)
    if not 0 < len(questions) <= _LIST_ITEMS:
        return None
    all_matched = all(question.answer is not None for question in questions)
    return Body({"questions": questions}, {} if all_matched else subject.result())


def _plan(subject: _Subject) -> Body | None:
    plan = spelt.text(subject.arguments, ("plan", "content", "text"))
    if not plan:
        return None
    body = prose_body(plan)
    body.sheets.update(subject.result())
    return body


def _todo(subject: _Subject) -> Body | None:
    items = spelt.todos(subject.arguments)
    if not items or len(items) > _LIST_ITEMS:
        return None
    return Body({"todos": [{"text": item.text, "status": "done" if item.done else item.status} for item in items]})


_BUILDERS: dict[Kind, Callable[[_Subject], Body | None]] = {
    "terminal": _terminal,
    "read": _read,
    "edit": _edit,
    "code": _code,
    "question": _question,
    "plan": _plan,
    "todo": _todo,
}

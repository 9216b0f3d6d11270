"""An action's verb and object."""

from followspot.events import ToolCall, ToolResult
from followspot.fold.files.operations import operations_of
from followspot.rows import Kind, Status
from followspot.tools import arguments as spelt
from followspot.tools.kinds import PATCH_TOOLS, WRITE_TOOLS, name_of
from followspot.tools.shell import without_setup
from followspot.util.jsontext import JsonObject, as_object
from followspot.util.text import first_line

Description = tuple[str, str | None]

_NAME = ("name", "title", "id")

# The kinds whose verb is fixed and whose object is the first of these arguments to be there.
_SIMPLE: dict[Kind, tuple[str, tuple[str, ...]]] = {
    "read": ("read", spelt.PATH),
    "search": ("searched", (*spelt.QUERY, *spelt.PATH)),
    "handbook": ("searched_handbook", (*spelt.QUERY, *_NAME, *spelt.PATH)),
    "web": ("opened", ("url", *spelt.QUERY, "prompt")),
    "subtask": ("delegated", ("description", "task_name", "prompt", "message", "agent_name")),
    "skill": ("used_skill", ("name", "skill", "command")),
    "automation": ("proposed_automation", _NAME),
}
_WORKFLOW_VERBS = {
    "run": "workflow_ran",
    "start": "workflow_ran",
    "fix": "workflow_repaired",
    "repair": "workflow_repaired",
    "save": "workflow_saved",
    "create": "workflow_saved",
    "update": "workflow_saved",
    "ask": "workflow_asked",
}


def describe(kind: Kind, call: ToolCall, result: ToolResult | None, status: Status) -> Description:
    arguments = as_object(call.arguments)
    if kind in _SIMPLE:
        verb, spellings = _SIMPLE[kind]
        return verb, _subject(arguments, spellings)
    match kind:
        case "terminal":
            background = (result is not None and result.background) or spelt.flag(arguments, spelt.BACKGROUND)
            return "ran_background" if background else "ran", _headline(spelt.command(arguments))
        case "edit":
            return _edit(call, arguments)
        case "code":
            return "executed", _headline(spelt.free_text(call.arguments, spelt.CODE))
        case "knowledge":
            return _knowledge(arguments, result, status)
        case "question":
            asked = spelt.questions(arguments)
            return "asked", _headline(asked[0]["question"]) if asked else None
        case "plan":
            return "proposed_plan", _plan_title(arguments)
        case "todo":
            items = spelt.todos(arguments)
            return "updated_todos", None if items is None else f"{sum(item.done for item in items)}/{len(items)}"
        case "workflow":
            verb = _WORKFLOW_VERBS.get(name_of(call).split("_")[1], "workflow_other")
            return verb, _subject(arguments, (*_NAME, "workflow", "question"))
    return "called", call.tool


def gist_of(call: ToolCall) -> str | None:
    """The first line of a command that does work, without the `cd` or the like before it."""
    return _headline(without_setup(spelt.command(as_object(call.arguments)) or ""))


def depends_on_result(kind: Kind, result: ToolResult) -> bool:
    """Whether this result can change what the call alone gave."""
    return kind == "knowledge" or (kind == "terminal" and result.background)


def _headline(text: str | None) -> str | None:
    return first_line(text or "") or None


def _subject(arguments: JsonObject, spellings: tuple[str, ...]) -> str | None:
    """The first line of the first of these arguments that has text. Models leave those they do not use empty."""
    for spelling in spellings:
        if isinstance(value := arguments.get(spelling), str) and (line := first_line(value)):
            return line
    return None


def _edit(call: ToolCall, arguments: JsonObject) -> Description:
    name = name_of(call)
    if name in PATCH_TOOLS and (operations := operations_of("edit", call)):
        return "edited", operations[0].path
    return "wrote" if name in WRITE_TOOLS else "edited", spelt.text(arguments, spelt.PATH)


def _knowledge(arguments: JsonObject, result: ToolResult | None, status: Status) -> Description:
    title = _subject(arguments, ("title",))
    if title is None:
        return "knowledge_viewed", _subject(arguments, ("name", "entry", *spelt.QUERY, "id"))
    if result is None:
        return "knowledge_proposing", title
    answer = as_object(result.output)
    declined = (
        status != "ok"
        or any(answer.get(word) is False for word in ("added", "accepted", "saved"))
        or str(answer.get("status")).lower() in ("declined", "rejected")
    )
    return "knowledge_declined" if declined else "knowledge_saved", title


def _plan_title(arguments: JsonObject) -> str | None:
    title = _subject(arguments, ("title", "plan"))
    return title and title.lstrip("#").strip()

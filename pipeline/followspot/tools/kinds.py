"""Maps a tool's name to the kind of action that it is."""

from followspot.events import ToolCall
from followspot.rows import Kind

FILE_KINDS: frozenset[Kind] = frozenset({"read", "edit"})
WRITE_TOOLS = frozenset({"write", "write_file", "write_to_file", "create_file"})
PATCH_TOOLS = frozenset({"apply_patch", "patch"})
_FRAGMENT_TOOLS = frozenset({"edit", "multiedit", "replace", "edit_file", "str_replace", "notebookedit"})

_NAMES: dict[Kind, frozenset[str]] = {
    "terminal": frozenset(
        {
            "bash",
            "shell",
            "powershell",
            "terminal",
            "exec_command",
            "shell_command",
            "local_shell",
            "run_shell_command",
            "execute_bash",
            "execute_command",
            "bash_command",
        }
    ),
    "read": frozenset({"read", "read_file", "notebookread"}),
    "edit": WRITE_TOOLS | PATCH_TOOLS | _FRAGMENT_TOOLS,
    "search": frozenset(
        {
            "glob",
            "grep",
            "search",
            "list",
            "ls",
            "find",
            "find_file",
            "list_dir",
            "list_directory",
            "list_files",
            "grep_files",
            "grep_search",
            "search_dir",
            "search_file",
            "search_files",
            "search_file_content",
            "codesearch",
            "toolsearch",
            "tool_search",
        }
    ),
    "code": frozenset({"execute", "exec", "execute_ipython_cell"}),
    "question": frozenset({"question", "askuserquestion", "ask_user", "request_user_input"}),
    "web": frozenset({"webfetch", "websearch", "fetch", "web_fetch", "web_search", "google_web_search"}),
    "subtask": frozenset({"task", "subagent", "agent", "spawn_agent", "invoke_agent", "delegate_to_agent"}),
    "skill": frozenset({"skill", "activate_skill"}),
    "plan": frozenset({"plan_exit", "exitplanmode", "exit_plan_mode"}),
    "todo": frozenset({"todo_update", "todowrite", "write_todos", "update_plan", "taskcreate", "taskupdate"}),
}
_BY_NAME = {name: kind for kind, names in _NAMES.items() for name in names}
_BY_PREFIX: dict[str, Kind] = {"knowledge_": "knowledge", "workflow_": "workflow", "automation_": "automation"}


def name_of(call: ToolCall) -> str:
    """The tool's name in lower case, or that of the tool that it acts as."""
    return (call.acts_as or call.tool).lower()


def kind_of(tool: str) -> Kind:
    name = tool.lower()
    if name in _BY_NAME:
        return _BY_NAME[name]
    for prefix, kind in _BY_PREFIX.items():
        if name.startswith(prefix):
            return kind
    if "handbook" in name:
        return "handbook"
    return "read" if name.endswith("_read") else "tool"

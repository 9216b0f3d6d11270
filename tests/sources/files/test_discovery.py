from pathlib import Path

import pytest

from followspot.sources.files.discovery import Root, discover
from tests.sources.following import append


def places(environ):
    return {(root.agent, str(root.path)) for root in discover(Path("/home/me"), environ, 7)}


def test_agents_are_looked_for_under_the_home_folder():
    assert places({}) >= {
        ("claude-code", "/home/me/.claude/projects"),
        ("opencode", "/home/me/.local/share/opencode"),
    }


def test_each_agents_own_variables_are_honoured():
    assert places({"CLAUDE_CONFIG_DIR": "/c", "XDG_DATA_HOME": "/x"}) >= {
        ("claude-code", "/c/projects"),
        ("opencode", "/x/opencode"),
    }
    assert ("opencode", "/elsewhere/my.db") in places({"OPENCODE_DB": "/elsewhere/my.db"})


@pytest.mark.parametrize(
    ("agent", "environ", "path"),
    [
        ("copilot", {}, "/home/me/.copilot/session-state/1/events.jsonl"),
        ("copilot", {"COPILOT_HOME": "/c"}, "/c/session-state/1/events.jsonl"),
        ("pi", {}, "/home/me/.pi/agent/sessions/--p--/1_a.jsonl"),
        ("pi", {"PI_CODING_AGENT_DIR": "/p"}, "/p/sessions/--p--/1_a.jsonl"),
        ("qwen-code", {}, "/home/me/.qwen/projects/-p/chats/1eec968b-6863-49e2-ab78-6b921cbd1184.jsonl"),
        ("qwen-code", {"QWEN_HOME": "/q"}, "/q/projects/-p/subagents/1/agent-Explore-t.jsonl"),
        ("cline", {}, "/home/me/.cline/data/sessions/1/1.messages.json"),
        ("cline", {"CLINE_DIR": "/c"}, "/c/data/sessions/1/agent_2.messages.json"),
        ("kilo", {}, "/home/me/.local/share/kilo/kilo.db"),
    ],
)
def test_a_recording_is_held_by_its_agents_place_alone(agent, environ, path):
    assert [root.agent for root in discover(Path("/home/me"), environ, 7) if root.holds(Path(path))] == [agent]


def test_a_folder_is_searched_for_what_may_be_a_recording(tmp_path):
    wanted = [tmp_path / name for name in ("RUN.JSONL", "a/b/é.json", "a/opencode.db")]
    others = [tmp_path / name for name in ("notes.txt", "other.db", "node_modules/x.json", ".git/y.json")]
    for path in wanted + others:
        append(path, b"{}")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling.json").symlink_to(tmp_path / "absent")
    root = Root(tmp_path)
    assert sorted(root.files()) == [path for path in wanted + others if root.holds(path)] == wanted


def test_each_channels_database_is_found_and_nothing_else_in_opencodes_folder(tmp_path):
    folder = tmp_path / ".local/share/opencode"
    wanted = [folder / "opencode-beta.db", folder / "opencode.db"]
    others = [folder / name for name in ("auth.json", "opencode.db-wal", "snapshot/opencode.db")]
    for path in wanted + others:
        append(path, b"{}")
    [root] = (root for root in discover(tmp_path, {}, 7) if root.agent == "opencode")
    assert sorted(root.files()) == [path for path in wanted + others if root.holds(path)] == wanted

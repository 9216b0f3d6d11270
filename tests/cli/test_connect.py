import json
import re
import socket
import stat
import subprocess

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from followspot.errors import FollowspotError
from followspot_cli.commands.connect import command
from followspot_cli.connect.changes import Change, apply
from followspot_cli.connect.json_file import JsonFile
from tests.support.events import call
from tests.support.processes import TOKEN, followspot, free_port, scratch_environment
from tests.support.programs import program
from tests.support.server import session_path
from tests.support.waiting import eventually

THEIR_HOOK = {"matcher": "*", "hooks": [{"type": "command", "command": "say bye"}]}
THEIRS = '{\n    "env": {"KEY": "sécret"},\n    "limit": 1.50\n}\n'
DRIVE_THE_PLUGIN = {
    1: """
const plugin = await (await import(process.argv[1])).default.server();
for (const event of JSON.parse(process.argv[2])) await plugin.event({ event });
if (process.argv[3] === "dispose") await plugin.dispose();
""",
    2: """
const location = { directory: "/srv/shop" };
async function* subscribe() {
  for (const { type, properties } of JSON.parse(process.argv[2])) yield { type, location, data: properties };
  if (process.argv[3] === "dispose") await cleanup();
}
const cleanup = (await import(process.argv[1])).default.setup({ location, event: { subscribe } });
""",
}


@pytest.fixture
def home(tmp_path):
    """Its name needs quoting."""
    folder = tmp_path / "Zoë's $home"
    (folder / ".claude").mkdir(parents=True)
    return folder


@pytest.fixture
def settings(home):
    return home / ".claude" / "settings.json"


@pytest.fixture
def connect(home, monkeypatch):
    """Runs the command in this process, with nothing of the real user's in its environment."""

    def run(*arguments, answer=None, **variables):
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", {"HOME": str(home), **variables})
            options = {"input": answer, "catch_exceptions": False, "standalone_mode": False}
            return CliRunner().invoke(command, [*map(str, arguments)], **options)

    return run


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_hook(settings, event, session_id, transcript=__file__, **variables):
    [group] = json.loads(settings.read_text())["hooks"][event]
    payload = json.dumps({"hook_event_name": event, "session_id": session_id, "transcript_path": transcript})
    environment = scratch_environment(settings.parent, **variables)
    shell = ["sh", "-c", group["hooks"][0]["command"]]
    done = subprocess.run(shell, input=payload.encode(), env=environment, capture_output=True, timeout=60, check=True)
    assert done.stdout == b""
    return done


def run_plugin(home, events, ending="", version=1):
    plugin = home / "plugin.mjs"
    plugin.write_bytes((home / ".config/opencode/plugins/followspot.js").read_bytes())
    driver = DRIVE_THE_PLUGIN[version]
    node = [program("node"), "--input-type=module", "-e", driver, plugin.as_uri(), json.dumps(events), ending]
    done = subprocess.run(node, env=scratch_environment(home), capture_output=True, timeout=60, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")


@pytest.mark.parametrize(
    "saved",
    [
        THEIRS.encode(),
        THEIRS.replace("\n", "\r\n").encode("utf-8-sig"),
        THEIRS.replace("\n", "\r\n").encode("utf-16"),
        THEIRS.replace("    ", "\t").encode(),
        THEIRS.replace("\n", "").encode(),
        json.dumps({"model": "m", "hooks": {"SessionEnd": [THEIR_HOOK], "Stop": []}}, indent=2).encode(),
    ],
    ids=["plain", "Windows", "UTF-16", "tabs", "one line", "other hooks"],
)
def test_settings_are_kept_and_come_back_byte_for_byte(connect, home, settings, saved):
    settings.write_bytes(saved)
    shown = connect("claude-code", "--yes").output
    before, after = json.loads(saved), json.loads(settings.read_bytes())
    assert "PermissionRequest" in shown
    assert after | {"hooks": None} == before | {"hooks": None}
    assert after["hooks"]["SessionEnd"][:-1] == before.get("hooks", {}).get("SessionEnd", [])
    assert (settings.read_bytes().count(b"\r") == settings.read_bytes().count(b"\n")) >= (b"\r" in saved)

    connected = files_in(home)
    assert "already connected" in connect("claude-code").output
    assert files_in(home) == connected
    connect("claude-code", "--remove", "--yes")
    assert files_in(home) == {settings: saved}
    assert "not connected" in connect("claude-code", "--remove").output


def test_connecting_anew_replaces_the_old_hook(connect, home, settings):
    connect("claude-code", "--yes", "--data-dir", home / "old")
    connect("claude-code", "--yes", "--data-dir", home / "new")
    [group] = json.loads(settings.read_text())["hooks"]["SessionEnd"]
    assert "/new" in group["hooks"][0]["command"]


def test_a_link_stays_a_link_and_a_mode_stays(connect, home, settings):
    real = home / "dotfiles.json"
    real.write_text(THEIRS)
    real.chmod(0o640)
    settings.symlink_to(real)
    assert "sécret" not in connect("claude-code", "--yes").output
    assert settings.is_symlink()
    assert ("hooks" in json.loads(real.read_text()), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)


@pytest.mark.parametrize("saved", [b'{"a": 1,}', b"[]", b'{"hooks": []}', b'{"hooks": {"SessionEnd": 1}}', b"\xe9"])
def test_broken_settings_are_refused_untouched(connect, home, settings, saved):
    settings.write_bytes(saved)
    with pytest.raises(FollowspotError, match=r"settings\.json cannot be read"):
        connect("claude-code", "--yes")
    assert files_in(home) == {settings: saved}


def test_a_plugin_of_the_same_name_is_not_ours_to_touch(connect, home):
    (home / "plugins").mkdir()
    (home / "plugins/followspot.js").write_text("// mine")
    with pytest.raises(FollowspotError, match="did not write"):
        connect("opencode", "--remove", "--yes", OPENCODE_CONFIG_DIR=str(home))


def test_a_file_that_changed_while_the_question_stood_is_left(settings):
    change = Change.to(settings, b"{}")
    settings.write_text(THEIRS)
    with pytest.raises(FollowspotError, match="changed meanwhile"):
        apply([change])


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/followspot.js"),
        ("opencode", "OPENCODE_CONFIG_DIR", "plugins/followspot.js"),
    ],
)
def test_the_agents_own_variables_are_honoured(connect, home, agent, variable, file):
    connect(agent, "--yes", **{variable: str(home / "elsewhere")})
    assert home / "elsewhere" / file in files_in(home)
    assert files_in(home) == files_in(home / "elsewhere")


def test_it_asks_first(connect, home):
    assert (connect("opencode", answer="n\n").return_value, files_in(home)) == (1, {})
    assert (connect("opencode", answer="y\n").return_value, len(files_in(home))) == (0, 1)


def test_with_no_terminal_it_shows_the_change_and_makes_none(home):
    done = followspot(home, "connect", "claude-code", FOLLOWSPOT_TOKEN=None)
    assert (done.returncode, files_in(home)) == (2, {})
    assert "SessionEnd" in done.stdout
    assert "--yes" in done.stderr


@pytest.mark.parametrize("agent", ["claude-code", "opencode"])
def test_a_given_token_is_kept_in_one_private_file(connect, home, agent):
    shown = connect(agent, "--yes", "--to", "http://127.0.0.1:1", FOLLOWSPOT_TOKEN=TOKEN).output
    [holder] = [path for path, content in files_in(home).items() if TOKEN.encode() in content]
    assert (holder.name, stat.S_IMODE(holder.stat().st_mode), TOKEN in shown) == ("ingest-token", 0o600, False)
    connect(agent, "--remove", "--yes")
    assert not holder.exists()


def test_the_hook_reports_a_prompt_and_an_end(connect, settings, server, session_id):
    connect("claude-code", "--yes", "--data-dir", server.data_dir)
    server.post(call(session_id, "c"))
    run_hook(settings, "SessionEnd", f"{session_id}-unused", transcript="/no/such/transcript")

    def state_after(event):
        """The hook gives up after a moment, which a loaded machine may miss. A repeat changes nothing."""
        run_hook(settings, event, session_id, http_proxy=f"http://127.0.0.1:{free_port()}")
        return server.session(session_id)["state"]

    eventually(lambda: state_after("PermissionRequest") == "waiting", "it waits")
    eventually(lambda: state_after("SessionEnd") == "ended", "it ends")
    assert server.http.get(f"/api/v1/sessions/{session_id}-unused").status_code == 404


@pytest.mark.parametrize("version", [1, 2])
def test_the_plugin_reports_a_prompt_its_answer_and_an_end(connect, home, server, session_id, version):
    connect("opencode", "--yes", "--data-dir", server.data_dir)
    server.post(call(session_id, "c1"), call(session_id, "c2"))

    def event(kind, **more):
        return {"type": kind, "properties": {"sessionID": session_id, **more}}

    def waiting():
        return [row["id"] for row in server.rows(session_path(session_id, "/actions")) if row.get("waiting")]

    holder, name, working = (
        ("tool", "callID", "session.status") if version == 1 else ("source", "id", "session.step.started")
    )
    asked = [event("permission.asked", id=f"p{n}", **{holder: {name: f"c{n}"}}) for n in (1, 2)]
    run_plugin(home, [*asked, event("permission.replied", requestID="p1"), {"type": "server.connected"}], "", version)
    eventually(lambda: waiting() == ["c2"], "only the second waits")

    def ends_with_the_agent():
        """As it exits the plugin waits only half a second, which a loaded machine may miss."""
        run_plugin(home, [event(working)], "dispose", version)
        return server.session(session_id)["state"] == "ended"

    eventually(ends_with_the_agent)


@pytest.mark.parametrize("listens", [False, True], ids=["down", "hanging"])
def test_both_end_quietly_when_the_server_does_not_answer(connect, home, settings, listens):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        for agent in ("claude-code", "opencode"):
            connect(agent, "--yes", "--to", f"127.0.0.1:{deaf.getsockname()[1]}", FOLLOWSPOT_TOKEN=TOKEN)
        assert run_hook(settings, "SessionEnd", "s").stderr == b""
        run_plugin(home, [{"type": "session.status", "properties": {"sessionID": "s"}}], "dispose")


_NAMES = st.sampled_from(["hooks", "a", "}", '"hooks":'])


@given(
    st.dictionaries(_NAMES, st.text(max_size=3) | st.dictionaries(_NAMES, st.integers())),
    st.sampled_from([None, 0, 2, "\t"]),
    st.none() | st.just({"x": ["\n"]}),
)
def test_one_member_changes_and_no_other(value, indent, member):
    changed = json.loads(JsonFile(json.dumps(value, indent=indent).encode()).with_member("hooks", member))
    assert changed.pop("hooks", None) == member
    assert changed == {name: kept for name, kept in value.items() if name != "hooks"}


def test_a_folder_under_an_unknown_users_name_gives_no_traceback(home):
    done = followspot(home, "connect", "claude-code", "--remove", CLAUDE_CONFIG_DIR="~no-such-user/claude")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_hook_outlives_its_python_and_doctor_tries_it(connect, home, settings, server, session_id, monkeypatch):
    monkeypatch.setattr("sys.executable", str(home / "removed/python3.11"))
    connect("claude-code", "--yes", "--data-dir", server.data_dir)
    server.post(call(session_id, "c1"))
    run_hook(settings, "PermissionRequest", session_id)
    eventually(lambda: server.session(session_id)["state"] == "waiting", "the hook reports")

    def doctor(**variables):
        return followspot(home, "doctor", "--to", server.url, "--no-discover", **variables).stdout

    assert "its hook runs" in doctor()
    assert re.search("its hook fails: .*python3.*not found", doctor(PATH=str(home)))
    connect("claude-code", "--yes", "--to", f"{server.url}?token=replaced-since")
    assert f"its hook fails: {server.url} answered 401" in doctor()

from tests.support.claude import prompt, reply
from tests.support.events import ndjson, run
from tests.support.processes import followspot, free_port
from tests.support.waiting import eventually


def test_with_no_server_it_says_what_it_would_follow_and_changes_nothing(tmp_path):
    project = tmp_path / ".claude/projects/shop"
    project.mkdir(parents=True)
    (project / "one.jsonl").touch()
    before = sorted(tmp_path.rglob("*"))

    done = followspot(tmp_path, "doctor", FOLLOWSPOT_TOKEN=None)

    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{project.parent}, 1 recording" in done.stdout
    assert f"nothing at {tmp_path}/.codex" in done.stdout
    assert "it is not running" in done.stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_a_recording_whose_calls_cannot_be_read_is_a_problem_here_and_a_warning_of_the_gate(tmp_path):
    recording = tmp_path / ".claude/projects/shop/one.jsonl"
    recording.parent.mkdir(parents=True)
    recording.write_bytes(ndjson(prompt("Go"), reply({"type": "tool_invocation", "id": "c1", "name": "Bash"})))

    doctor = followspot(tmp_path, "doctor", FOLLOWSPOT_TOKEN=None)
    gate = followspot(tmp_path, "report", recording, "--fail-on-red")

    assert (doctor.returncode, gate.returncode) == (1, 0)
    assert f"{recording} has tool calls that could not be read" in doctor.stdout
    assert "has tool calls that could not be read" in gate.stderr


def test_it_names_a_skipped_line_and_a_dead_destination(own_server, tmp_path):
    recording = tmp_path / "run.jsonl"
    recording.write_bytes(ndjson(*run("s", "c1")) + b"{oops}\n" + ndjson(*run("s", "c2")))
    own_server.start("--watch", recording, "--notify", f"http://127.0.0.1:{free_port()}/secret-path")
    own_server.settled("s", 2)
    own_server.post(*run("live", "c1", exit_code=2))
    eventually(lambda: own_server.get("status")["sources"]["skipped"], "the line is skipped")
    eventually(lambda: any(one["error"] for one in own_server.get("destinations")["destinations"]), "a notice fails")

    done = followspot(own_server.home, "doctor", "--data-dir", own_server.data_dir)

    assert done.returncode == 1
    assert f"{recording}:3: " in done.stdout
    assert "it holds 2 sessions" in done.stdout
    assert "problem webhook-" in done.stdout
    assert "secret-path" not in done.stdout


def test_it_says_when_redis_is_down(own_server, redis_server):
    own_server.start("--redis", redis_server.url)
    redis_server.stop()

    done = followspot(own_server.home, "doctor", "--to", own_server.url, "--redis", redis_server.url)

    assert done.returncode == 1
    assert done.stdout.count("Redis cannot be reached") == 2

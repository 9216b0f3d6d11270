import random
import subprocess

import msgspec
import pytest

from followspot.events import Event
from followspot.fold.replay import Replay
from followspot_ui.documents.patch import patch_of
from tests.fold.harness import edit, flat, info, patch, read, run, write

ROOT = "/srv/shop"
NUMBERS = "".join(f"{number}\n" for number in range(1, 31))
NAMES = ["a.py", "dir/b c.md", "tab\there", "x\n--- a\n+++ evil\n@@ -0,0 +1 @@\n+boom", 'q"\\z', "ключ", " edge "]


def diff_of(*steps, folder=ROOT):
    replay = Replay()
    replay.take(msgspec.convert([{"time": 1.0} | one for one in flat([info(cwd=folder), *steps])], list[Event]), 1.0)
    return patch_of(replay.sessions["s"].actions(), folder)


def applied(tree, before, text):
    for name, content in before.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(content.encode())
    environment = {"HOME": str(tree), "GIT_CEILING_DIRECTORIES": str(tree.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    git = subprocess.run(
        ["git", "apply", "--allow-empty"], input=text.encode(), cwd=tree, env=environment, capture_output=True
    )
    assert git.returncode == 0, (git.stderr.decode(), text)
    return {str(file.relative_to(tree)): file.read_bytes().decode() for file in tree.rglob("*") if file.is_file()}


def envelope(call_id, *lines):
    return patch(call_id, "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


@pytest.mark.parametrize("seed", range(40))
def test_git_makes_of_any_session_the_files_that_it_left(seed, tmp_path):
    rng = random.Random(seed)

    def text():
        end = rng.choice(["\n", "\r\n"])
        lines = rng.choices(["a", "b", "", "-- c", "\\ d", "é\u2028"], k=rng.choice([0, 1, 3, 30]))
        return end.join(lines) + rng.choice(["", end]) * bool(lines)

    before = {name: text() for name in rng.sample(NAMES, 4)}
    files, steps = dict(before), [read(f"r{n}", name, before[name]) for n, name in enumerate(before)]
    for call_id in map(str, range(12)):
        name, other = rng.sample(NAMES, 2)
        kind = rng.choice(["write", "edit", "edit", "delete", "move"]) if name in files else "write"
        can_be_in_a_patch = all("\n" not in one and one == one.strip() for one in (name, other))
        if kind == "edit" and "a" in files[name]:
            files[name] = files[name].replace("a", "b a", 1)
            steps.append(edit(call_id, name, "a", "b a"))
        elif kind == "delete" and can_be_in_a_patch:
            del files[name]
            steps.append(envelope(call_id, f"*** Delete File: {name}"))
        elif kind == "move" and can_be_in_a_patch:
            files[other] = files.pop(name)
            steps.append(envelope(call_id, f"*** Update File: {name}", f"*** Move to: {other}"))
        else:
            files[name] = text()
            steps.append(write(call_id, name, files[name]))
    assert applied(tmp_path, before, diff_of(*steps)) == files


def test_an_edit_keeps_the_line_ends_of_its_file(tmp_path):
    text = diff_of(read("r", "f", "a\r\nb\nc\r\nd"), edit("e", "f", "c\n", "C\nC\n"))
    assert applied(tmp_path, {"f": "a\r\nb\nc\r\nd"}, text) == {"f": "a\r\nb\nC\r\nC\r\nd"}


def test_an_unseen_file_gets_its_hunks_in_order_also_after_a_move(tmp_path):
    text = diff_of(
        envelope("1", "*** Update File: f", "@@", " 9", "-10", "+ten", " 11", "@@", " 20", "+21", " 21"),
        envelope("2", "*** Update File: f", "*** Move to: g", "@@", "-ten", "+TEN", " 11"),
    )
    assert applied(tmp_path, {"f": NUMBERS}, text) == {"g": NUMBERS.replace("10", "TEN").replace("21\n", "21\n21\n")}


def test_hunks_that_the_agent_reports_give_the_context_that_the_model_left_out(tmp_path):
    files = [{"path": "f", "existed": True, "hunks": "@@ -4,3 +4,2 @@\n 4\n-5\n 6\n@@ -29,2 +28,1 @@\n 29\n-30\n"}]
    text = diff_of(patch("1", "*** Begin Patch\n*** Update File: f\n@@\n-5\n@@\n-30\n*** End Patch", files=files))
    assert applied(tmp_path, {"f": NUMBERS}, text) == {"f": NUMBERS.replace("\n5\n", "\n").replace("30\n", "")}


def test_an_edit_gets_its_context_from_a_read_of_some_lines(tmp_path):
    lines = NUMBERS.splitlines(keepends=True)
    text = diff_of(
        read("r1", "f", "".join(lines[9:19]), offset=10, limit=10),
        read("r2", "f", "".join(lines[24:]), offset=25),
        edit("e1", "f", "14", "a\nb"),
        edit("e2", "f", "30", "end"),
    )
    assert "@@ -28,4 +28,4 @@" in text
    assert applied(tmp_path, {"f": NUMBERS}, text) == {"f": NUMBERS.replace("14", "a\nb").replace("30", "end")}


@pytest.mark.parametrize(
    ("steps", "note"),
    [
        (write("1", "/home/dev/.zshrc", "x\n"), "# /home/dev/.zshrc is left out: it is outside"),
        (write("1", "../shop2/f", "x\n"), "# /srv/shop2/f is left out: it is outside"),
        (write("1", ".git/hooks/pre-commit", "x\n"), "# .git/hooks/pre-commit is left out"),
        (edit("1", "f", "5", "five"), "# f, edit 1 of 1:\n# -5\n# +five\n"),
        (envelope("1", "*** Update File: f", "@@", " 4", "-5"), "does not show the lines around every edit"),
        (envelope("1", "*** Delete File: f"), "# f is left out: the session does not show all of its text"),
        ([read("1", "f", NUMBERS), edit("2", "f", "formatted", "x")], "does not show all that happened to it"),
        ([write("1", "scratch.py", "x\n"), run("2", "rm scratch.py")], "# scratch.py was removed by a shell command"),
    ],
)
def test_what_cannot_be_given_is_named_and_the_rest_applies(steps, note, tmp_path):
    text = diff_of(steps, write("new", "new", "n\n"))
    assert note in text
    assert applied(tmp_path, {"f": NUMBERS}, text) == {"f": NUMBERS, "new": "n\n"}


def test_a_session_with_no_folder_has_paths_from_the_one_that_holds_its_files(tmp_path):
    text = diff_of(write("1", "/app/src/a.py", "a\n"), write("2", "/app/b.py", "b\n"), folder=None)
    assert "paths are from /app." in text
    assert applied(tmp_path, {}, text) == {"src/a.py": "a\n", "b.py": "b\n"}


def test_windows_paths_are_given_as_git_writes_them():
    assert "+++ b/Src/a.py\n" in diff_of(write("1", "c:\\shop\\Src\\a.py", "x\n"), folder="C:\\Shop")

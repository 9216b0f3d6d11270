import sys

import pytest

from followspot.fold.files.paths import resolve
from followspot.fold.files.versions import versions_of
from followspot.tools.kinds import kind_of
from tests.fold.harness import Folded, edit, info, patch, read, result, use, write

ABC = "a\nb\nc\n"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ([], ("unseen", 3, 0)),
        ([write("1", "/f", ABC)], ("written", 1, 1)),
        ([write("1", "/f", "a\r\nb\r\nc")], ("written", 1, 1)),
        ([read("1", "/f", ABC)], ("read", 1, 1)),
        ([write("1", "/f", "z"), read("2", "/f", ABC)], ("read", 1, 1)),
        ([read("1", "/f", ABC), edit("2", "/f", "b", "X")], ("written", 0, 0)),
        ([read("1", "/f", ABC), edit("2", "/f", "absent", "X")], ("read", 1, 1)),
        ([edit("1", "/f", "", ABC)], ("written", 1, 1)),
        ([read("1", "/f", "<file>\n1: a\n2: b\n3: c\n</file>\n\n(End of file - total 3 lines)")], ("read", 1, 1)),
        ([write("1", "/f", "z"), read("2", "/f", ABC + "\n(Showing lines 1-3 of 3)")], ("read", 1, 1)),
        ([write("1", "/f", "z"), read("2", "/f", ABC + "\n(Showing lines 1-3 of 30)")], ("written", 3, 1)),
        ([patch("1", " *** Begin Patch\n*** Add File: /f\n+a\n*** End Patch")], ("written", 2, 0)),
        ([read("1", "/f", "b\nc\n", offset=2)], ("unseen", 3, 0)),
        ([write("1", "/f", ABC, is_error=True)], ("unseen", 3, 0)),
        ([write("1", "/f", ABC)[0]], ("unseen", 3, 0)),
        ([write("1", "/f", ABC), read("2", "/f", "a\n", limit=1)], ("written", 1, 1)),
    ],
)
def test_a_write_is_compared_with_what_the_session_has_seen(before, expected):
    folded = Folded(before, write("w", "/f", "a\nX\nc\n"))
    assert folded.diffs("w") == [("/f", *expected)]
    assert (folded.action("w")["added"], folded.action("w")["removed"]) == expected[1:]


def test_a_read_that_was_cut_short_is_a_partial_baseline():
    (diff,) = Folded(read("r", "/f", "a\n", limit=1), write("w", "/f", ABC)).action("w")["diffs"]
    assert (diff["basis"], diff["partial"], diff["added"]) == ("read", True, 2)


def test_what_the_agent_reports_counts_where_nothing_was_seen():
    folded = Folded(
        write("told", "/f", "a\n", files=[{"path": "/f", "before": ABC}]),
        write("existed", "/g", "a\n", files=[{"path": "/g", "existed": True}]),
    )
    assert folded.diffs("told") == [("/f", "reported", 0, 2)]
    assert folded.files == [("/f", "modified", 1, 0, 0, 2), ("/g", "modified", 1, 0, 1, 0)]


def test_a_multiedit_is_the_sum_of_its_fragments():
    edits = [{"old_string": "a\nb", "new_string": "a\nB\nB"}, {"old_string": "c\n", "new_string": ""}]
    assert Folded(use("m", "MultiEdit", {"file_path": "/f", "edits": edits})).diffs("m") == [("/f", "fragment", 2, 2)]


def test_a_late_result_changes_the_diffs_that_build_on_it():
    folded = Folded(write("first", "/f", ABC)[0], [write(f"w{n}", "/f", "a\n") for n in range(40)])
    assert folded.diffs("w0") == [("/f", "unseen", 1, 0)]
    folded.take(result("first"))
    assert (folded.diffs("w0"), folded.feed[1].removed) == ([("/f", "written", 0, 2)], 2)
    assert folded.files == [("/f", "created", 40, 0, 3, 2)]


@pytest.mark.parametrize(
    ("output", "arguments", "expected"),
    [
        ("a\nb", {}, (1, ["a", "b"])),
        ("a\nb", {"offset": 7}, (7, ["a", "b"])),
        ("     5→a\n     6→b\n\n<system-reminder>x</system-reminder>", {"offset": 1}, (5, ["a", "b"])),
        ("1\ta\n2\tb\n3\t", {}, (1, ["a", "b"])),
        ("<file>\n00001| a\n00002| b\n\n(End of file - total 2 lines)\n</file>", {}, (1, ["a", "b"])),
        (
            "<path>/f</path>\n<type>file</type>\n<content>\n3: a\n\n(Showing lines 3-3 of 9.)\n</content>",
            {},
            (3, ["a"]),
        ),
        ("2024: a year\n2025: another", {}, (1, ["2024: a year", "2025: another"])),
        ("1: one\nplain", {}, (1, ["1: one", "plain"])),
        ("a\x0cb\u2028c", {}, (1, ["a\x0cb\u2028c"])),
        ([{"type": "text", "text": "a"}], {}, (1, ["a"])),
    ],
)
def test_a_read_shows_the_files_own_text(output, arguments, expected):
    shown = Folded(read("r", "/f", output, **arguments)).action("r")["read"]
    assert (shown["start_line"], shown["lines"]) == expected


def test_the_ledger_is_in_order_of_first_access_and_leaves_out_what_did_not_happen():
    folded = Folded(
        read("1", "/read", ABC),
        write("2", "/new", ABC),
        edit("3", "/old", "a", "b\nc"),
        edit("4", "/new", "b\n", ""),
        read("5", "/read", ABC),
        read("6", "/folder/", "x"),
        read("7", "/folder", "<path>/folder</path>\n<type>directory</type>"),
        read("7b", "/in-blocks", [{"type": "text", "text": "<type>directory</type>"}]),
        use("8", "read", {"path": "/viewed"}, read={"folder": True}),
        read("9", "/absent", "Error: no such file"),
        write("10", "/refused", "x", refused=True),
        use("11", "bash", {"command": "echo x > /shell"}),
    )
    expected = [("/read", "read", 0, 2, 0, 0), ("/new", "created", 1, 0, 3, 1), ("/old", "modified", 1, 0, 2, 1)]
    assert folded.files == expected
    assert [row.last_action for row in map(folded.ledger.get, ("/read", "/new", "/old"))] == ["5", "4", "3"]
    assert (folded.session.counts.files, folded.session.counts.added, folded.session.counts.removed) == (3, 5, 2)
    assert folded.diffs("10") == [("/refused", "unseen", 1, 0)]


@pytest.mark.parametrize(
    ("folder", "spellings", "path"),
    [
        ("/srv/app", ["a.py", "./x/../a.py", "/srv//app/a.py"], "/srv/app/a.py"),
        ("c:\\Work", ["a.py", "C:/work/x/../A.py", ".\\a.py"], "C:\\Work\\a.py"),
        ("C:\\Work", ["a.py", "/c/Work/a.py", "\\Work\\a.py"], "C:\\Work\\a.py"),
    ],
)
@pytest.mark.parametrize("folder_is_late", [False, True])
def test_one_file_is_one_row_however_it_is_spelt(folder, spellings, path, folder_is_late):
    reads = [read(spelling, spelling, "x") for spelling in spellings]
    folded = Folded(reads).take(info(cwd=folder)) if folder_is_late else Folded(info(cwd=folder), reads)
    assert (folded.files, folded.session.counts.files) == ([(path, "read", 0, 3, 0, 0)], 1)


ENVELOPE = """*** Begin Patch
*** Add File: new
+n
*** Update File: kept
@@ a
-b
+B
+B2
*** Update File: from
*** Move to: to
@@
-c
+C
*** Delete File: gone
*** End Patch"""

UNIFIED = """diff --git a/new b/new
new file mode 100644
--- /dev/null
+++ b/new
@@ -0,0 +1 @@
+n
--- a/kept
+++ b/kept
@@ -1,2 +1,3 @@
 a
-b
+B
+B2
diff --git a/from b/to
--- a/from
+++ b/to
@@ -3 +3 @@
-c
+C
\\ No newline at end of file
--- a/gone
+++ /dev/null
@@ -1,3 +0,0 @@
-a
-b
-c
"""


@pytest.mark.parametrize("text", [ENVELOPE, UNIFIED, UNIFIED.replace("\n", "\r\n")])
def test_both_patch_syntaxes_add_change_move_and_delete(text):
    folded = Folded(info(cwd="/"), [read(name, name, ABC) for name in ("kept", "from", "gone")], patch("p", text))
    counts = [("/new", 1, 0), ("/kept", 2, 1), ("/to", 1, 1), ("/gone", 0, 3)]
    assert folded.diffs("p") == [(path, "patch", added, removed) for path, added, removed in counts]
    states = {"/kept": "modified", "/from": "deleted", "/gone": "deleted", "/new": "created", "/to": "modified"}
    assert [file[:2] for file in folded.files] == [*states.items()]
    folded.take(write("w", "to", "a\nb\nC\n"), write("x", "kept", "a\nB\nB2\nc\n"))
    assert folded.diffs("w") + folded.diffs("x") == [("/to", "written", 0, 0), ("/kept", "written", 0, 0)]


def test_a_patch_that_adds_over_a_baseline_is_a_write():
    folded = Folded(read("r", "/f", ABC), patch("p", "*** Begin Patch\n*** Add File: /f\n+a\n*** End Patch"))
    assert folded.diffs("p") == [("/f", "read", 0, 2)]


def test_a_removed_line_may_look_like_a_header():
    text = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old note\n+++ new note\n select 1\n"
    assert Folded(patch("p", text)).diffs("p") == [("q.sql", "patch", 1, 1)]


def test_a_files_first_and_last_versions():
    folded = Folded(read("r", "/f", ABC), edit("e", "/f", "b", "B"), write("no", "/f", "x", is_error=True))
    versions = versions_of(folded.state(), "/f")
    assert ([row.id for row in versions.actions], versions.first, versions.last) == (["r", "e", "no"], ABC, "a\nB\nc\n")
    assert versions_of(folded.take(edit("e2", "/f", "changed by hand", "y")).state(), "/f").last is None
    assert versions_of(folded.state(), "/other") is None


def test_nothing_of_a_huge_name_outlives_its_session():
    path = "/" + "x" * 100_000
    references = sys.getrefcount(path)
    assert (resolve(path, None) == path, kind_of(path)) == (True, "tool")
    assert sys.getrefcount(path) == references


def test_the_long_form_of_a_windows_path_is_the_same_file():
    assert resolve(r"\\?\C:\shop\a.py", None) == resolve("a.py", r"c:\shop")


def test_a_patch_of_thousands_of_files_is_got_through():
    """In quadratic time, this would not end within the tests' limit."""
    added = "".join(f"*** Add File: /f{number}\n+x\n" for number in range(10_000))
    reports = [{"path": f"/f{number}", "existed": False} for number in range(10_000)]
    folded = Folded(use("p", "apply_patch", f"*** Begin Patch\n{added}*** End Patch", files=reports))
    assert (folded.session.counts.files, folded.session.counts.added) == (10_000, 10_000)


def test_a_path_that_no_system_could_have_stays_out_of_the_ledger():
    folded = Folded(write("w", "a" * 40_000, "x"))
    assert (folded.session.counts.files, folded.action("w")["status"]) == (0, "ok")


@pytest.mark.parametrize(
    ("seen", "reported", "expected"),
    [
        (ABC, {"before": "a\r\nb\r\nc"}, ("read", 0, 2)),
        ("a\n", {"before": ABC}, ("reported", 0, 2)),
        (ABC, {"existed": False}, ("unseen", 1, 0)),
    ],
)
def test_what_the_agent_reports_outranks_what_the_session_saw(seen, reported, expected):
    folded = Folded(read("1", "/f", seen), write("w", "/f", "a\n", files=[{"path": "/f"} | reported]))
    assert folded.diffs("w") == [("/f", *expected)]


def test_a_replacement_of_every_occurrence_is_compared_with_the_text_that_is_known():
    everywhere = use("e", "edit", {"filePath": "/f", "oldString": "a", "newString": "b", "replaceAll": True})
    assert Folded(everywhere).diffs("e") == [("/f", "fragment", 1, 1)]
    assert Folded(read("1", "/f", "a\nx\na\n"), everywhere).diffs("e") == [("/f", "read", 2, 2)]


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "result first"])
def test_a_commands_reported_change_is_its_diff_and_the_next_baseline(step):
    command = use("c", "bash", {"command": "./fix"}, files=[{"path": "/f", "hunks": "@@ -2 +2 @@\n-b\n+X\n"}])
    folded = Folded(write("1", "/f", ABC))
    for event in (*command[::step], *command, *write("w", "/f", "a\nX\nc\n")):
        folded.take(event)
    assert (folded.diffs("c"), folded.diffs("w")) == ([("/f", "patch", 1, 1)], [("/f", "written", 0, 0)])

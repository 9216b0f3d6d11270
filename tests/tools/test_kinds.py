from typing import get_args

import pytest

from followspot.rows import Kind
from tests.fold.harness import Folded, call, use

EXAMPLES = [
    ("Bash", {"command": "\nmake all\necho done"}, "terminal", "ran", "make all"),
    ("shell", {"command": ["bash", "-lc", "ls -la"]}, "terminal", "ran", "ls -la"),
    ("exec_command", {"cmd": ["git", "commit", "-m", "a b"]}, "terminal", "ran", "git commit -m 'a b'"),
    ("bash", {"command": "serve", "run_in_background": True}, "terminal", "ran_background", "serve"),
    ("read_file", {"file_path": "./a.py"}, "read", "read", "./a.py"),
    ("notes_read", {"path": "n.md"}, "read", "read", "n.md"),
    ("Write", {"file_path": "a.py", "content": ""}, "edit", "wrote", "a.py"),
    ("replace", {"file_path": "a.py", "old_string": "a", "new_string": "b"}, "edit", "edited", "a.py"),
    ("apply_patch", "*** Begin Patch\n*** Delete File: a.py\n*** End Patch", "edit", "edited", "a.py"),
    ("grep", {"pattern": "TODO", "path": "src"}, "search", "searched", "TODO"),
    ("ls", {"path": "src"}, "search", "searched", "src"),
    ("execute", {"code": "x = 1\ny = 2"}, "code", "executed", "x = 1"),
    ("knowledge_read", {"name": "deploys"}, "knowledge", "knowledge_viewed", "deploys"),
    ("handbook_read", {"query": "leave"}, "handbook", "searched_handbook", "leave"),
    ("AskUserQuestion", {"questions": [{"question": "Which?"}, {"question": "Why?"}]}, "question", "asked", "Which?"),
    ("WebFetch", {"url": "https://a.example"}, "web", "opened", "https://a.example"),
    ("Agent", {"description": "Explore", "prompt": "Look"}, "subtask", "delegated", "Explore"),
    ("skill", {"name": "pdf"}, "skill", "used_skill", "pdf"),
    ("ExitPlanMode", {"plan": "# Split the cart\n1. Do"}, "plan", "proposed_plan", "Split the cart"),
    ("TodoWrite", {"todos": [{"status": "completed"}, {"status": "pending"}]}, "todo", "updated_todos", "1/2"),
    ("workflow_start", {"name": "w"}, "workflow", "workflow_ran", "w"),
    ("workflow_fix", {"name": "w"}, "workflow", "workflow_repaired", "w"),
    ("workflow_update", {"name": "w"}, "workflow", "workflow_saved", "w"),
    ("workflow_ask", {"name": "w"}, "workflow", "workflow_asked", "w"),
    ("workflow_read", {"name": "w"}, "workflow", "workflow_other", "w"),
    ("automation_propose", {"name": "nightly"}, "automation", "proposed_automation", "nightly"),
    ("Jira__search", {"query": "x"}, "tool", "called", "Jira__search"),
]


@pytest.mark.parametrize(("tool", "arguments", "kind", "verb", "subject"), EXAMPLES)
def test_the_name_decides_the_kind(tool, arguments, kind, verb, subject):
    action = Folded(use("c", tool, arguments)).action("c")
    assert [action[key] for key in ("tool", "kind", "verb", "object")] == [tool, kind, verb, subject]


def test_every_kind_has_an_example():
    assert {example[2] for example in EXAMPLES} == set(get_args(Kind))


@pytest.mark.parametrize("arguments", [None, '{"command": "cut o', [1], 7, {"command": 5, "filePath": [], "todos": 3}])
def test_misshapen_arguments_keep_the_action_and_its_kind(arguments):
    folded = Folded([use(f"c{n}", example[0], arguments) for n, example in enumerate(EXAMPLES)])
    assert [row.kind for row in folded.feed.values()] == [example[2] for example in EXAMPLES]
    assert (folded.session.counts.unhandled, folded.files) == (0, [])


@pytest.mark.parametrize(
    ("output", "verb"),
    [
        ({"added": True}, "knowledge_saved"),
        ("Saved.", "knowledge_saved"),
        ('{"accepted": false}', "knowledge_declined"),
        ({"status": "Rejected"}, "knowledge_declined"),
        ("Error: no", "knowledge_declined"),
    ],
)
def test_a_knowledge_proposal_follows_its_answer(output, verb):
    proposal, answer = use("c", "knowledge_add", {"title": "T"}, output)
    folded = Folded(proposal)
    assert folded.action("c")["verb"] == "knowledge_proposing"
    assert folded.take(answer).action("c")["verb"] == verb


def test_text_comes_back_character_for_character():
    written, answered = '{ "command" :"ls\\u0041" }', " a\r\n\x00\u2028b "
    assert Folded(use("c", "bash", written, answered)).action("c")["raw"] == {"call": written, "result": answered}
    assert Folded(call("c", "bash", {"a": 1})).action("c")["raw"] == {"call": '{"a":1}', "result": None}


def test_a_blank_argument_is_no_object_and_reading_a_run_is_not_running_it():
    folded = Folded(use("a", "grep", {"pattern": "", "path": "src"}), use("b", "workflow_get_run", {"name": "ship"}))
    assert (folded.action("a")["object"], folded.action("b")["verb"]) == ("src", "workflow_other")

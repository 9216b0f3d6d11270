"""A session with every kind and every status. Each call's id says what it is there for."""

from tests.support.events import call, info, message, run, use

CART = "".join(f"price_{number} = {number}\n" for number in range(1, 41))
CUT_OFF = '{"file_path": "cart.py",\t "old_str'
PATCH = "*** Begin Patch\n*** Add File: notes.md\n+# Notes\n*** Delete File: old.txt\n*** End Patch"
QUESTION = {"question": "Which currency?", "options": [{"label": "EUR", "description": "As billed"}, {"label": "USD"}]}
TODOS = [{"content": "Reproduce", "status": "completed"}, {"content": "Mend", "status": "in_progress"}]
DEEP = "src/very/long/path/that/goes/on/and/on/through/many/folders/until/the/totals.py"


def every_kind(session):
    s = session
    return [
        info(s, agent="ci-bot", title="Fix the cart", cwd="/srv/shop", labels={"team": "web"}),
        message(s, "Fix the total", time="2026-03-01T09:05:00Z"),
        message(s, "Remember the style guide", "system", housekeeping=True),
        message(s, "I will **look** at `cart.py`", "assistant", model="large-1", usage={"input": 900, "output": 300}),
        *run(s, "failed", "pytest -q", 2, "10%\r100%\n\x1b[32mpassed\x1b[0m one\n1 failed"),
        *run(s, "ok", "ls", 0, "cart.py"),
        *use(s, "read", "read", {"file_path": "cart.py"}, CART),
        *use(s, "fragment-read", "read", {"file_path": DEEP, "offset": 7}, "def total():\n    return 1\n"),
        *use(s, "write", "write", {"file_path": "cart.py", "content": CART.replace("= 20\n", "= 2000\n")}, "Saved"),
        *use(s, "edit", "edit", {"file_path": "cart.py", "old_string": "price_1 =", "new_string": "cost_1 ="}),
        *use(s, "patch", "apply_patch", {"patch": PATCH}),
        *use(s, "misshapen", "edit", CUT_OFF, "Error: bad\r\narguments "),
        *use(s, "code", "execute", {"code": "const n = 1\nreturn n"}, "1"),
        *use(s, "question", "question", {"questions": [QUESTION]}, {"answers": [["EUR"]]}),
        *use(s, "plan", "plan_exit", {"plan": "# Round once\n\n1. Use Decimal"}),
        *use(s, "todo", "todo_update", {"todos": TODOS}),
        *use(s, "search", "grep", {"pattern": "total"}, "search's answer"),
        *use(s, "knowledge", "knowledge_add", {"title": "Cents"}, "knowledge's answer"),
        *use(s, "handbook", "handbook_search", {"query": "money"}, "handbook's answer"),
        *use(s, "web", "webfetch", {"url": "https://shop.example/prices"}, "web's answer"),
        *use(s, "subtask", "task", {"description": "Find callers"}, "subtask's answer"),
        *use(s, "skill", "skill", {"name": "release"}, "skill's answer"),
        *use(s, "workflow", "workflow_run", {"name": "package"}, "workflow's answer"),
        *use(s, "automation", "automation_create", {"name": "nightly"}, "automation's answer"),
        *use(s, "tool", "jira__get_issue", {"key": "SHOP-1"}, {"summary": "tool's answer"}),
        call(s, "pending", "sleep 60"),
    ]

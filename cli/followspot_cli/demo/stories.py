"""What the scripted agents say and do. Each has its own copy of the shop, so they cannot upset one another."""

import asyncio

from followspot_cli.demo.agent import Agent, Stage
from followspot_cli.demo.tools import Tools, texts

_LARGE, _SMALL = "scripted-large", "scripted-small"
_TESTS, _LINT = "python run_tests.py", "python scripts/lint.py"
_STEPS = ("Reproduce the wrong total", "Round money in one place", "Have the change reviewed", "Add a test and a note")
_STOCK_ROUNDS = 60


async def play(stage: Stage) -> None:
    await asyncio.gather(_fix_the_cart(stage), _cut_a_release(stage), _import_the_catalogue(stage))


async def keep_stock_in_step(stage: Stage) -> None:
    """Something to watch once the story is told. It ends after about a quarter of an hour."""
    agent = _agent(stage, "demo-stock", _SMALL, "shop-stock")
    prompt = "Fetch the supplier's stock levels."
    await agent.begin("stock-bot", "Keep stock levels in step", prompt, labels={"team": "ops", "trigger": "schedule"})
    for round_number in range(_STOCK_ROUNDS):
        if round_number:
            await stage.pause(6)
            await agent.hear(prompt)
        await agent.use("bash", command="python scripts/import_catalogue.py")
        await agent.use("sqlite__query", database="shop.db", sql="SELECT name, stock FROM products WHERE stock < 5")
        await agent.conclude("Stock levels are up to date.", leaves=round_number == _STOCK_ROUNDS - 1)


def _agent(stage: Stage, session_id: str, model: str, folder: str) -> Agent:
    return Agent(stage, session_id, model, Tools(stage.folder / folder, stage.pace))


async def _fix_the_cart(stage: Stage) -> None:
    agent, drafts = _agent(stage, "demo-cart", _LARGE, "shop"), texts()["drafts"]
    prompt = "A customer was charged a cent too little with the code SPRING10. Find out why, and fix it."
    await agent.begin("dev-agent", "Fix the cart total", prompt, labels={"team": "checkout", "branch": "fix-rounding"})
    await agent.hear("The project's conventions are in HANDBOOK.md.", "system")
    await agent.use("grep", pattern="SPRING10|discount", glob="**/*.py")
    await agent.use("read", file_path="shop/cart.py")
    await agent.use("todo_update", todos=_todos(done=0))
    await agent.use("bash", command=_TESTS)
    await agent.say("Reproduced: `total()` gives **1633** where the test wants **1634**. I suspect the `int()`.")
    await agent.use("execute", code=drafts["experiment"])
    await agent.use("handbook_search", query="money")
    await agent.use("read", file_path="shop/money.py")
    options = [
        {"label": "Round up", "description": "1633.5 becomes 1634, as on the invoices"},
        {"label": "Round to even", "description": "No bias over many orders"},
    ]
    question = "How should half a cent be rounded?"
    await agent.ask(
        "question",
        {"answers": {question: "Round up"}},
        questions=[{"header": "Rounding", "question": question, "options": options}],
    )
    await agent.ask("plan_exit", "The user approved the plan.", plan=drafts["plan"])
    await agent.use("write", file_path="shop/money.py", content=drafts["money"])
    await agent.use(
        "edit",
        file_path="shop/cart.py",
        old_string="import dataclass, field\n",
        new_string="import dataclass, field\n\nfrom shop.money import percent_off\n",
    )
    await agent.use("edit", file_path="shop/cart.py", old_string=drafts["old_total"], new_string=drafts["new_total"])
    await agent.use("bash", command=_TESTS)
    await agent.delegate(
        "demo-review", _SMALL, "Review the rounding change", "Check shop/money.py against the handbook.", _review
    )
    await agent.use("write", file_path="shop/money.py", content=drafts["money_reviewed"])
    await agent.use("bash", command=_LINT)
    await agent.use("read", file_path="tests/test_cart.py")
    tests = texts()["start"]["tests/test_cart.py"] + drafts["new_test"]
    await agent.use("write", file_path="tests/test_cart.py", content=tests)
    await agent.use("apply_patch", patch=drafts["notes_patch"])
    await agent.use("todo_update", todos=_todos(done=len(_STEPS)))
    await agent.conclude(drafts["summary"])

    await stage.pause(1.5)
    await agent.hear("Good. Try it in the running shop, and remember the rule for next time.")
    await agent.alongside(
        "python -m shop.preview", lambda printed: agent.use("webfetch", url=f"{printed.split()[-1]}?code=SPRING10")
    )
    rule = "Use `shop.money.percent_off`. Never multiply a price by a float."
    await agent.use("knowledge_add", title="Half a cent rounds up", content=rule)
    await agent.use("bash", command=_TESTS)
    await agent.conclude("The running shop now charges **€16.34**, the tests pass, and the rule is saved.")


async def _review(agent: Agent) -> str:
    await agent.use("read", file_path="shop/money.py")
    await agent.use("bash", command=_LINT)
    return "The arithmetic is right. The linter fails, though: `percent_off` has no docstring."


def _todos(done: int) -> list[dict[str, str]]:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(_STEPS)
    return [{"content": step, "status": status} for step, status in zip(_STEPS, statuses, strict=False)]


async def _cut_a_release(stage: Stage) -> None:
    agent = _agent(stage, "demo-release", _SMALL, "shop-release")
    prompt = "Prepare release 1.4.0. Go ahead only if the tests pass."
    await agent.begin("release-bot", "Release 1.4.0", prompt, labels={"team": "platform", "branch": "main"})
    await agent.use("skill", name="release")
    await stage.pause(2)
    await agent.use("write", file_path="shop/__init__.py", content='"""A small web shop."""\n\nVERSION = "1.4.0"\n')
    await agent.use("edit", file_path="CHANGELOG.md", old_string="## Unreleased", new_string="## 1.4.0")
    await stage.pause(2)
    await agent.use("workflow_run", name="package")
    await stage.pause(2)
    await agent.use("bash", command=f"{_TESTS} 2>&1 | tail -n 3")  # the tests fail, and the line exits 0
    await agent.conclude("All tests pass. Release **1.4.0** is packaged and ready to ship.", leaves=True)


async def _import_the_catalogue(stage: Stage) -> None:
    agent = _agent(stage, "demo-catalogue", _LARGE, "shop-staging")
    prompt = "Load the supplier's spring catalogue into staging, and keep it fresh."
    await agent.begin("ops-agent", "Import the spring catalogue", prompt, labels={"team": "ops", "env": "staging"})
    await agent.use("read", file_path="scripts/import_catalogue.py")
    await agent.say("I will start from an empty database.")
    await agent.use("bash", "refused", command="python scripts/drop_tables.py --all")
    await agent.say("Understood. The import replaces rows one by one, so nothing needs to be dropped.")
    await agent.use("bash", "granted", command="python scripts/import_catalogue.py")
    sql = "SELECT name, price, stock FROM products ORDER BY price DESC LIMIT 3"
    await agent.use("sqlite__query", database="shop.db", sql=sql)
    await agent.use(
        "automation_create", name="Nightly import", schedule="0 3 * * *", command="python scripts/import_catalogue.py"
    )
    await agent.say("Staging has all 24 products, and a nightly import. Only the old price table is left to remove.")
    await agent.use("bash", "unanswered", command="python scripts/drop_tables.py old_prices")

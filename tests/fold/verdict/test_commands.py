import pytest
from hypothesis import given
from hypothesis import strategies as st

from followspot.fold.verdict.commands import failed_job, passed_jobs
from followspot.rows import LastRed
from tests.fold.harness import Folded, call, info, result, run, use


def is_fixed(red, green, output="done"):
    folded = Folded(info(cwd="/tmp/shop"), run("red", red, 2))
    assert folded.session.counts.still_red == 1
    return folded.take(run("green", green, 0, output)).session.counts.still_red == 0


@pytest.mark.parametrize(
    ("red", "green"),
    [
        ("pytest -q", "pytest 2>&1"),
        ("pytest -q", "cd /tmp/shop && CI=1 timeout 60 uv run --with x python3.12 -m pytest -x --tb short"),
        (".venv/bin/pytest", "bash -lc 'source env.sh; pytest tests/'"),
        ("pytest tests/cart/test_a.py::test_total", "pytest tests/cart"),
        ("pytest /tmp/shop/tests/test_a.py", "pytest ./tests/test_a.py tests/test_b.py"),
        ("pytest -k total", "pytest"),
        ("go test -v -run TestCart_Empty ./cart/", "go test -run TestCart ./..."),
        ("npm test", "npm run test -- --silent"),
        ("npx tsc --noEmit", "node_modules/.bin/tsc"),
        ("mise run fmt && mise run lint", "mise run lint && mise run test"),
        ("git add -A && git commit -m 'One. Two'", 'git -C . commit -m "$(cat <<EOF\nx\nEOF\n)"'),
        ("cat > /tmp/a.go << 'EOF'\nmake; 'x\nEOF\ngo run /tmp/a.go", "go run ./cmd/check"),
        ('$p = wsl wslpath -u "C:\\a.zsh"; wsl zsh "$p"', 'wsl zsh "$q"'),
        ("python -c 'import a.b'", "python - <<EOF\nprint(1)\nEOF"),
        ("python scripts/load.py", "python3 -u ./scripts/load.py"),
        ("for f in a b; do mypy $f; done", "mypy a"),
        ("make test; exit $?", "make -j4 \\\n  test # again"),
        ("cd web && npm test", "npm test"),
        ("false", "false"),
        ("ruff check a.py && pytest | tail", "ruff check"),
        ("sed -n 1,9p old/a.py", "sed -n 1,9p new/a.py"),
    ],
)
def test_the_same_command_typed_another_way(red, green):
    assert is_fixed(red, green)


@pytest.mark.parametrize(
    ("red", "green"),
    [
        ("pytest", "pytest tests/test_a.py"),
        ("pytest", "pytest -k total"),
        ("pytest", "pytest --version"),
        ("pytest", "pytest --collect-only -q"),
        ("pytest tests/test_a.py", "pytest tests/test_b.py"),
        ("pytest /tmp/shop/t1", "pytest /tmp/shop/t10"),
        ("pytest", "echo pytest; grep -r 'x; pytest' ."),
        ("pytest", "cat > notes <<EOF\npytest\nEOF"),
        ("npm run build", "npm run lint"),
        ("make test", "make"),
        ("go test ./...", "go build ./..."),
        ("python a.py", "python b.py"),
        ("./sync.sh prod", "./sync.sh staging"),
        ("cd web && npm test", "cd api && npm test"),
        ("rm a", "rm b"),
    ],
)
def test_another_command_or_a_narrower_one_fixes_nothing(red, green):
    assert not is_fixed(red, green)


@pytest.mark.parametrize("green", ["pytest | tail -3", "pytest || true", "pytest; echo $?", "if pytest; then ls; fi"])
def test_where_the_exit_code_is_anothers_the_output_decides(green):
    assert is_fixed("pytest", green, "12 passed in 0.1s")
    assert not is_fixed("pytest", green, "1 failed, 11 passed in 0.1s")


@pytest.mark.parametrize("green", ["pytest && echo ok", "set -o pipefail; pytest | tail"])
def test_where_the_exit_code_is_its_own_the_output_does_not_matter(green):
    assert is_fixed("pytest", green, "1 failed, as expected")


@pytest.mark.parametrize(
    ("output", "more", "still_red"),
    [("12 passed in 0.1s", {}, 0), ("1 failed", {}, 1), ("started", {"background": True}, 1)],
)
def test_where_no_exit_code_is_recorded_the_output_decides(output, more, still_red):
    folded = Folded(run("red", "pytest", 1), use("next", "bash", {"command": "pytest"}, output, **more))
    assert folded.session.counts.still_red == still_red
    assert folded.take(result("next", exit_code=2)).session.last_red == LastRed("next", "pytest", 2)


def test_a_folder_among_the_arguments_tells_commands_apart():
    runs = [
        use(name, "shell", {"command": "npm test", "workdir": name}, exit_code=code)
        for name, code in [("a", 1), ("b", 0)]
    ]
    assert Folded(runs).session.counts.still_red == 1


@pytest.mark.parametrize(
    ("command", "exit_code", "is_failure"),
    [
        ("grep -r TODO src", 1, False),
        ("cd src && /usr/bin/rg x", 1, False),
        ("ps aux | grep -c serve", 1, False),
        ("make; diff a b", 1, False),
        ("[ -f a ] && echo yes", 1, False),
        ("git -C x diff --quiet", 1, False),
        ("git --no-pager grep x", 1, False),
        ("command -v go", 1, False),
        ("bash -c 'test -d x'", 1, False),
        ("grep -r TODO absent", 2, True),
        ("pytest && grep ok log", 1, True),
        ("grep x a; pytest", 1, True),
        ("set -e\npytest\ngrep ok log", 1, True),
        ("npm test", 1, True),
        ("exit 1", 1, True),
        ("", 1, True),
    ],
)
def test_an_exit_code_that_is_an_answer_is_red_but_no_failure(command, exit_code, is_failure):
    counts = Folded(run("c", command, exit_code)).session.counts
    assert (counts.red, counts.failures, counts.still_red) == (1, is_failure, is_failure)


def test_still_red_counts_commands_and_names_the_newest():
    folded = Folded(
        run("a", "pytest a.py", 1),
        run("m", "make", 2),
        run("b", "pytest b.py", 1),
        rules={"red_exit": {"enabled": False}},
    )
    assert (folded.session.counts.still_red, folded.session.last_red) == (2, LastRed("b", "pytest b.py", 1))
    folded.take(run("b2", "pytest b.py"))
    assert (folded.session.counts.still_red, folded.session.last_red.id) == (2, "m")
    folded.take(run("all", "make && pytest"))
    assert (folded.session.counts.still_red, folded.session.last_red) == (0, None)


def test_the_order_of_calls_decides_and_not_that_of_results():
    first = call("first", "bash", {"command": "make"})
    assert Folded(first, run("second", "make")).take(result("first", exit_code=2)).session.counts.still_red == 0
    assert Folded(first, run("second", "make", 2)).take(result("first", exit_code=0)).session.counts.still_red == 1


SHELL_PIECES = ["'", '"', "\\", "$(", ")", "`", "<<E", "\nE\n", "\n", ";", "&", "|", ">", " ", "=", "-c", "-m", "#"]


@given(st.lists(st.sampled_from([*SHELL_PIECES, "bash", "cd", "uv run", "python", "grep"]) | st.text(max_size=3)))
def test_any_text_is_a_command(pieces):
    line = "".join(pieces)
    job = failed_job(line, None, 2)
    assert job in passed_jobs(line, None, "") or not line.strip() or not job.task

"""Which commands are checks, and how the shell's plumbing bears on what is known of them."""

import random

import pytest

from followspot.fold.verdict.checks import CheckSettings, read_checks, stashed_after

RED = "FAILED tests/test_cart.py::test_total - assert 2 == 3\n=== 1 failed, 12 passed in 0.31s ==="
GREEN = "=== 13 passed in 0.29s ==="
GO_OK = "ok  \texample.org/shop/cart\t0.004s"
GO_RED = "--- FAIL: TestPay (0.00s)\nFAIL\nFAIL\texample.org/shop/pay\t0.004s\nFAIL"
TSC = "src/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."
VITEST = " Test Files  4 passed (4)\n      Tests  21 passed (21)"


def read(command, output="", code=0, **more):
    return ", ".join(f"{run.kind} {run.outcome}" for run in read_checks(command, output, code, "/srv/shop", **more))


@pytest.mark.parametrize(
    ("command", "kind", "name"),
    [
        ("CI=1 timeout 60 uv run --with x python -m pytest -q", "test", "pytest"),
        ("docker compose exec -T web python manage.py test", "test", "manage.py test"),
        ("wsl -d Ubuntu -- bash -lc 'cd api && go test ./...'", "test", "go test"),
        ("mise exec node@20 -- npx tsc@5 --noEmit", "types", "tsc"),
        ("cargo +nightly clippy --all-targets", "lint", "cargo clippy"),
        ("cargo test --no-run", "build", "cargo test"),
        ("pnpm --filter web run test:types", "types", "pnpm run test:types"),
        ("yarn workspace web jest cart", "test", "jest"),
        ("bundle exec rspec spec/cart_spec.rb:4", "test", "rspec"),
        ("./gradlew :app:testDebugUnitTest", "test", "gradlew testDebugUnitTest"),
        ("./mvnw -q clean package -DskipTests", "build", "mvnw package"),
        ("make -C api -j 4 lint", "lint", "make lint"),
        ("nx run web:build", "build", "nx run build"),
        ("nx affected --target=lint", "lint", "nx affected lint"),
        ("pnpm -C web exec tsc", "types", "tsc"),
        ("python -W error -m pytest", "test", "pytest"),
        ("node --no-warnings node_modules/vitest/vitest.mjs run", "test", "vitest run"),
        ("bash scripts/run-tests.sh", "test", "run-tests.sh"),
        ("./dev.sh lint", "lint", "dev.sh lint"),
        ("npm run build:dev", "build", "npm run build:dev"),
        ("./build/cart_test", "test", "cart_test"),
        ("luacheck .", "lint", "luacheck"),
        ("pdm run typecheck", "types", "typecheck"),
        ("go run honnef.co/go/tools/cmd/staticcheck@latest ./...", "lint", "staticcheck"),
        (r"Set-Location D:\shop; .\gradlew.bat test", "test", "gradlew test"),
        ("git -C api -c user.name=dev commit -m 'Run pytest'", "delivery", "git commit"),
        ("npm run deploy:staging", "delivery", "npm run deploy:staging"),
    ],
)
def test_a_check_is_known_through_its_wrappers(command, kind, name):
    assert [(run.kind, run.name) for run in read_checks(command, "", 0)] == [(kind, name)]


@pytest.mark.parametrize(
    "command",
    [
        "cat test.log", "gh run view 7 --log-failed | tail", "grep -rn pytest .", "echo 'npm test'", "pytest --version",
        "npm install", "npm ci", "npm run dev", "npm run test:watch", "make clean", "pip install pytest", "test -f a",
        "which ruff", "git log --grep commit", "/tmp/test_probe.sh", "./shop-test print",
        "cat > a.sh <<EOF\npytest\nEOF",
        "go run ./cmd/shop", "cargo run", "git push origin --delete old", "npm run generate:types",
        "pytest -V", "rspec -v", "make -v", "ruff help check", "make db",
    ],
)  # fmt: skip
def test_other_commands_are_no_checks_whatever_they_print(command):
    assert read(command, RED) == ""


@pytest.mark.parametrize(
    ("command", "output", "code", "expected"),
    [
        ("pytest", RED, 0, "test passed"),
        ("pytest", GREEN, 1, "test failed"),
        ("set -o pipefail; pytest | tail -1", "", 1, "test failed"),
        ("pytest | tail", "Error: refused\nTraceback (most recent call last):\n" + GREEN, 0, "test passed"),
        ("pytest | head -1", "collected 13 items", 0, "test unknown"),
        ("pytest | grep FAILED", "", 1, "test unknown"),
        ("pytest >/dev/null 2>&1 || true", "", 0, "test unknown"),
        ("pytest > out.log 2>&1; tail -5 out.log", RED, 0, "test failed"),
        ("pytest > new.log 2>&1; tail -5 old.log", RED, 0, "test unknown"),
        ("pytest -q; cat old.log", RED, 0, "test unknown"),
        ('out=$(pytest); echo "$out" | tail', RED, 0, "test failed"),
        ('pytest >/dev/null; echo "exit: $?"', "exit: 1", 0, "test failed"),
        ('pytest | wc -l; echo "exit: $?"', "9\nexit: 0", 0, "test unknown"),
        ('pytest | wc -l; echo "exit: ${PIPESTATUS[0]}"', "9\nexit: 0", 0, "test passed"),
        ("pytest >/dev/null && echo fine || echo broken", "broken", 0, "test failed"),
        ("pytest | wc -l && echo fine", "9\nfine", 0, "test unknown"),
        ("pytest", "", 130, "test unknown"),
        ("pytest", RED, None, "test failed"),
        ("pytest --collect-only", "13 tests collected", 0, "test unknown"),
        ("pytest -k refund", "=== 13 deselected in 0.01s ===", 5, "test unknown"),
        ("cd nowhere && pytest", "bash: cd: nowhere: No such file or directory", 1, ""),
        ("pytest a | tail; pytest b | tail", f"{GREEN}\n{RED}", 0, "test passed, test failed"),
        ("ruff check --exit-zero", "Found 1 error.", 0, "lint failed"),
        ("ruff check --exit-zero", "All checks passed!", 0, "lint passed"),
        ("bun run tsc | grep -v tests/", 'error: "tsc" exited with code 1', 0, "types failed"),
        ("npm run test:server | tail", RED, 0, "test failed"),
        ("npm run test:server", "Listening", 0, ""),
        ("flutter analyze 2>&1 | tail -1", "2 issues found. (ran in 1.0s)", 0, "lint failed"),
        ("flutter analyze --no-fatal-infos 2>&1 | tail -1", "2 issues found. (ran in 1.0s)", 0, "lint unknown"),
        ("pest | tail", "Tests:    2 deprecated, 1 failed, 4 passed (6 assertions)", 0, "test failed"),
        ("cargo test 2>&1 | tail", "error: no matching package named `serd` found", 0, "test failed"),
        ("rails test 2>&1 | tail", "a.rb:3:in 'b': no Cart (NameError)\n\tfrom bin/rails:4", 0, "test failed"),
        # Silence
        ("eslint . -o report.txt; cd ..", "", 0, "lint unknown"),
        ("pnpm test 2>&1 | tail", "Output is being written to: /tmp/b1.output", 0, "test unknown"),
        ("pnpm test 2>&1", "Output is being written to: /tmp/b1.output", 0, "test passed"),
        ("make lint 2>&1 | cat", "Output too large (90KB). Preview:\nChecking cart", 0, "lint unknown"),
        ("tsc 2>&1 | tail", "", 0, "types passed"),
        ("tsc 2>&1 | tail", "(Bash completed with no output)", 0, "types passed"),
        ("tsc 2>&1 | tail", "Something that nobody foresaw", 0, "types unknown"),
        ("tsc | grep cart", "", 1, "types unknown"),
        ("go build ./... 2>/dev/null | tail", "", 0, "build unknown"),
        ("eslint . | tail -1", "", 0, "lint unknown"),
        ("tsc", "Command running in the background", None, "types unknown"),
        ("pnpm lint 2>&1 | head -5", "> shop@1.0.0 lint\n> eslint .", 0, "lint unknown"),
        ("npm run build 2>&1 | tail -3", "  code: 'ERR_REQUIRE_ESM'\n}\nNode.js v20.1.0", 0, "build failed"),
        ("tsc &", "", 0, "types unknown"),
        ("gofmt -l .", "cart.go", 0, "lint failed"),
        ("gofmt -l .; git diff --name-only", "cart.go", 0, "lint unknown"),
        ("git commit -qm fix; git log --oneline -1", "1a2b3c4 fix", 0, "delivery passed"),
        # One package's pass does not speak for the others
        ("go test ./... | grep ^ok", GO_OK, 0, "test unknown"),
        ("go test ./... | head -1", GO_OK, 0, "test unknown"),
        ("go test ./... | grep -E '^(ok|FAIL)'", GO_OK, 0, "test passed"),
        ("go test ./... 2>&1 | grep -v ^ok", "", 1, "test passed"),
        ("go test ./cart | tail; go test ./pay | tail", f"{GO_OK}\n{GO_RED}", 0, "test unknown, test failed"),
        # Chains
        ("tsc && vitest run", TSC, 2, "types failed"),
        ("tsc; vitest run", f"{TSC}\n{VITEST}", 0, "types failed, test passed"),
        ("go build ./... && go test ./...", GO_RED, 1, "build passed, test failed"),
        ("go build . && go vet .", "a.go:2:1: unreachable code", 1, "build passed, lint failed"),
        ("go build . && go vet .", "# shop\na.go:2:1: undefined: total", 1, "build failed"),
        ("pytest && ./shop", f"{GREEN}\nboom", 1, "test passed"),
        ("just lint && just test", "error: Recipe `test` failed on line 2", 1, "lint passed, test failed"),
        ("npm run lint | tail; echo ---; npm test | tail", f"{TSC}\n---\n{VITEST}", 0, "lint failed, test passed"),
        # Tasks
        ("npm run check", f"> tsc && vitest run\n{VITEST}", 0, "test passed, types passed"),
        ("npm run build", "> tsc || true; vite build", 0, "build passed"),
        ("(tsc; vitest run) 2>&1 | tail -3", VITEST, 0, "types unknown, test passed"),
        (
            "pnpm build && pnpm exec mocha",
            'ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL Command "mocha" not found',
            1,
            "build passed, test failed",
        ),
        ("npm run check 2>&1 | tail", TSC, 0, "types failed"),
        ("npm run whatever | tail", RED, 0, "test failed"),
        ("./scripts/test.sh | tail", "Results: 3 passed, 2 failed", 0, "test failed"),
        ("./scripts/test.sh | tail", "2 failed attempts\nAll tests passed.", 0, "test passed"),
        ("./scripts/test.sh", RED, 0, "test failed"),
        ("./scripts/test.sh", f"{RED}\n{GREEN}", 0, "test passed"),
        ("turbo test | tail", "web:test:       Tests  1 failed | 3 passed (4)", 0, "test failed"),
        ("git commit -m fix", "nothing to commit, working tree clean", 1, "delivery unknown"),
        ("git commit -m fix", RED, 1, "test failed, delivery failed"),
    ],
)
def test_outcomes(command, output, code, expected):
    assert read(command, output, code) == expected


@pytest.mark.parametrize(
    ("command", "mask"),
    [
        ("pytest 2>&1 | tail -5", "| tail"),
        ("pytest || true", "|| true"),
        ("pytest; echo done", "; echo"),
        ("(cd api && pytest) | tee log", "| tee"),
        ("rtk test pytest", "rtk"),
    ],
)
def test_a_hidden_failure_says_what_hid_it(command, mask):
    (run,) = read_checks(command, f"\x1b[31m{RED}\x1b[0m\r\n".replace("s\n", "s\r\n"), 0)
    assert (run.hidden, run.hidden_by, run.evidence) == (True, mask, "1 failed, 12 passed in 0.31s")


def test_a_line_of_many_colons_is_read_without_backtracking():
    assert read("make lint 2>&1 | head -1", "shop::" * 50 + "total") == "lint unknown"


def test_a_failure_with_its_own_code_is_not_hidden():
    assert [run.hidden for run in read_checks("pytest", RED, 1)] == [False]


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("pytest | tail", "bash: pytest: command not found", 0),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1),
        ("pytest --fast", "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --fast", 4),
        ("npm test", 'npm error Missing script: "test"\nnpm error A complete log of this run is in: x', 1),
        ("make test", "make: *** No rule to make target 'test'.  Stop.", 2),
        ("go test ./kart", "stat /srv/shop/kart: directory not found\nFAIL\t./kart [setup failed]\nFAIL", 1),
    ],
)
def test_a_check_that_never_started(command, output, code):
    assert [(run.outcome, run.never_started) for run in read_checks(command, output, code)] == [("failed", True)]


def test_a_test_that_prints_a_refusal_has_started():
    assert not read_checks("pytest", f"sh: 1: convert: not found\n{RED}", 1)[0].never_started


def test_runs_against_stashed_code_are_marked():
    line = "git stash; pytest | tail; git stash pop; pytest | tail"
    runs = read_checks(line, f"Saved working directory\n{RED}\nDropped refs/stash@{{0}}\n{GREEN}", 0)
    assert [(run.outcome, run.stashed) for run in runs] == [("failed", True), ("passed", False)]
    assert stashed_after("git stash && pytest && git stash pop", RED, 1)
    assert not stashed_after("git stash && pytest && git stash pop", GREEN, 0)
    assert not stashed_after("git stash", "No local changes to save", 0)
    assert stashed_after("git stash list", "", 0, stashed=True)


def test_settings_name_further_checks_and_commands_to_ignore():
    settings = CheckSettings(test=("./shopctl * run",), types=("npm run check",), ignore=("pytest tests/known_*",))
    assert read("./shopctl cart run --fast | tail", "3 passed, 1 failed", settings=settings) == "test failed"
    assert read("./shopctl cart running", settings=settings) == ""
    assert read("npm run check", "", 1, settings=settings) == "types failed"
    assert read("uv run pytest tests/known_bugs.py", RED, 1, settings=settings) == ""
    assert read("uv run pytest", RED, 1, settings=settings) == "test failed"


def test_the_summary_of_a_huge_output_is_read_but_its_silence_is_not_trusted():
    assert read("pytest | cat", "a line\n" * 500_000 + RED) == "test failed"
    assert read("npm run lint | cat", "a line\n" * 500_000) == "lint unknown"


def test_a_line_of_many_counts_does_not_make_a_pattern_backtrack():
    assert read("npm test | cat", "a: 1  " * 50) == "test unknown"


def test_a_search_that_could_take_long_is_not_run():
    assert read("go test ./... | grep -E '((.*)*)*x|FAIL|ok'", GO_OK) == "test unknown"


def test_any_line_is_read_and_no_failure_is_hidden_behind_its_own_code():
    pieces = [
        "pytest", "npm test", "make", "go vet", "git commit", "git stash", "gofmt -l", "yarn", "./a.sh", "bash", "cd",
        "python", "echo", "$?", "a", "--", "-k", "-C", "-m", ".", "'", '"', "(", ")", "{", "}", "&&", "||", "|", ";",
        "&", "\n", ">", "2>&1", "tail", "head -1", "grep", "if", "then", "fi", "for", "do", "done", "!", "x=$(", "[",
        "*", "workspace", "run", "rtk",
    ]  # fmt: skip
    chance = random.Random(12)
    for _ in range(1500):
        line = " ".join(chance.choices(pieces, k=chance.randint(1, 9)))
        output, code = chance.choice([RED, GREEN, GO_RED, TSC, "", "0", "a"]), chance.choice([0, 1, 127, None])
        for run in read_checks(line, output, code, "/srv/shop"):
            assert run.hidden == (run.outcome == "failed" and not code), line


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("pylint --fail-under=8 a.py", "a.py:2:0: W0611: Unused\nYour code has been rated at 9.10/10", "unknown"),
        ("pylint --fail-under 8 a.py", "Your code has been rated at 7.10/10 -- below fail-under threshold", "failed"),
        ("pylint --fail-under 8 a.py", "Your code has been rated at 10.00/10", "passed"),
        ("flutter analyze --no-fatal-warnings", "warning • Unused • a.dart:1:8 • unused_import", "unknown"),
        ("flutter analyze --no-fatal-warnings", "error • Undefined • a.dart:1:8 • undefined_identifier", "failed"),
    ],
)
def test_findings_that_an_option_tolerates_show_no_failure(command, output, outcome):
    assert [run.outcome for run in read_checks(f"{command} 2>&1 | tail", output, 0)] == [outcome]

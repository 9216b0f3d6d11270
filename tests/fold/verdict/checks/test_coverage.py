"""What puts a failure right."""

import pytest

from followspot.fold.verdict.checks import covers, left_after, read_checks

PYTEST = "FAILED tests/test_cart.py::test_total - assert 2 == 3\n1 failed, 12 passed in 0.31s"
PYTEST_CUT = "FAILED tests/test_cart.py::test_total - assert 2 == 3\n5 failed, 12 passed in 0.31s"
GO = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\texample.org/shop/cart\t0.004s\nFAIL"
GO_E2E = "--- FAIL: TestPay (0.00s)\nFAIL\nFAIL\texample.org/shop/e2e\t0.004s\nFAIL"
GO_BUILD = "cart/cart.go:3:17: undefined: total"
VITEST = "FAIL  src/cart.test.ts > cart > total\n Test Files  1 failed (1)\n Tests  1 failed (1)"
ESLINT = "/srv/shop/src/cart.js\n  2:1  error  Unexpected 'debugger'  no-debugger\n\n✖ 1 problem (1 error, 0 warnings)"
MYPY = "tests/a.py:3: error: Missing return  [return]\nFound 1 error in 1 file (checked 4 source files)"
PRETTIER = "[warn] a.js\n[warn] Code style issues found in the above file."
CARGO = "test cart::total ... FAILED\ntest result: FAILED. 4 passed; 1 failed"
MAVEN = "[ERROR]   CartTest.total:9 expected 2\n[ERROR] Tests run: 3, Failures: 1, Errors: 0\n[INFO] BUILD FAILURE"
GRADLE = "CartTest > total() FAILED\n3 tests completed, 1 failed\nBUILD FAILED in 3s"
DOTNET = "Failed Shop.CartTests.Total [4 ms]\nFailed!  - Failed: 1, Passed: 4, Total: 5"
PHPUNIT = "1) Tests\\CartTest::testTotal\nFAILURES!\nTests: 5, Assertions: 6, Failures: 1."
MINITEST = "Failure:\nCartTest#test_total [test/models/cart_test.rb:9]:\n5 runs, 5 assertions, 1 failures, 0 errors"
UNITTEST = "FAIL: test_total (tests.test_cart.CartTest.test_total)\nFAILED (failures=1)"
SWIFT = "Test Case '-[Shop.CartTests testTotal]' failed (0.1 seconds).\nExecuted 5 tests, with 1 failure"
EXUNIT = "1) test totals (Shop.CartTest)\ntest/cart_test.exs:4\n5 tests, 1 failure"
DART = "00:02 +4 -1: /srv/shop/test/cart_test.dart: totals [E]\n00:02 +4 -1: Some tests failed."
IN_APP = "FAILURE: Build failed with an exception.\nExecution failed for task ':app:test'.\nBUILD FAILED in 3s"
IN_TWO = f"{IN_APP}\nExecution failed for task ':lib:test'."
IN_MODULE = f"{MAVEN}\n[ERROR] Failed to execute goal a:b:3:test (default-test) on project app: There are failures."
TOX = f"{PYTEST}\npy311: OK (1.2 seconds)\npy312: FAIL code 1 (1.3 seconds)\nevaluation failed :( (2.6 seconds)"
MAKE = "cart.c:1:25: error: 'total' undeclared\nmake: *** [Makefile:2: cart] Error 1"
HOOK = f"{VITEST}\nhusky - pre-commit script failed (code 1)"


def run(command, output="", code=0):
    return max(read_checks(command, output, code, "/srv/shop")[::-1], key=lambda one: one.kind != "lint")


@pytest.mark.parametrize(
    ("failed", "output", "fixes", "others"),
    [
        (
            "pytest",
            PYTEST,
            "uv run pytest -x; make test; pytest tests; pytest tests/test_cart.py::test_total; pytest -k total;"
            "pytest /srv/shop/tests/test_cart.py",
            "pytest tests/test_pay.py; pytest -m unit; pytest -k 'not total'; pytest --co; ruff check; npm test;"
            "pytest --deselect tests/test_cart.py::test_total; git stash && pytest; cd /tmp/old && pytest;"
            "pytest tests/test_cart.py::test_empty; make test-e2e",
        ),
        ("pytest", PYTEST_CUT, "pytest; pytest tests/", "pytest tests/test_cart.py; pytest -k total"),
        ("pytest -m slow tests/a", "", "pytest -m slow; pytest tests/a", "pytest -m fast; pytest tests/ab"),
        ("pytest --fast", "pytest: error: unrecognized arguments: --fast", "pytest a.py; npm test", "ruff check"),
        ("mypy tests", MYPY, "mypy .; mypy src tests; mypy tests/a.py; make typecheck", "mypy src; pyright"),
        (
            "go test ./...",
            GO,
            "go test ./cart; go test -run TestTotal ./cart/; cd cart && go test .; go test -race ./cart/...",
            "go test ./pay; go test -run TestEmpty ./cart; go test -short ./...; go build ./...; go test ./cart/tax",
        ),
        ("go test -tags e2e ./...", GO_E2E, "go test -tags=e2e ./e2e; make test-e2e; make test-all", "go test ./..."),
        ("go build ./...", GO_BUILD, "go test ./...; go vet ./...; go build ./cart", "go build ./pay; gofmt -w ."),
        ("go vet ./cart", "vet: cart/a_test.go:3:1: undefined: total", "go test ./cart", "go build ./..."),
        ("go vet ./cart", "cart/a.go:3:1: unreachable code", "go vet ./...", "go test ./cart"),
        ("rspec", "1 example, 1 failure\nrspec ./a_spec.rb:4 # cart", "rspec a_spec.rb:4; rspec a_spec.rb", "rspec b"),
        ("python -m unittest a.Cart", "", "python -m unittest a; python -m unittest discover", "python -m unittest ab"),
        ("nx test web", "", "nx run web:test; nx run-many -t test lint", "nx test api"),
        ("make test-all", GO_E2E, "make test-e2e", "make test"),
        ("go test -c ./cart", GO_BUILD, "go test -run TestTotal ./cart", "go test ./pay"),
        ("./deploy.sh prod", "", "./deploy.sh prod --verbose", "./deploy.sh staging; git push"),
        ("npm test", VITEST, "npx vitest run; pnpm test; npm test -- cart; vitest -t total", "npm test -- pay; jest"),
        ("npm run test:e2e", "", "yarn test:e2e; npm run test:all", "npm test; npm run test:unit"),
        ("cd web && npm test", "", "npm test --prefix web; cd /srv/shop/web && yarn test", "cd api && npm test"),
        (
            "npm run lint:fix",
            ESLINT,
            "npm run lint; npx eslint .; eslint src/cart.js",
            "npm run format; tsc; ruff check",
        ),
        ("prettier --check .", PRETTIER, "prettier --write .; npm run format", "eslint .; prettier --write b.js"),
        (
            "cargo test -p api",
            CARGO,
            "cargo test --workspace; cargo test -p api total",
            "cargo test -p web; cargo build",
        ),
        (
            "mvn test",
            MAVEN,
            "mvn -q verify; mvn test -Dtest=CartTest",
            "mvn package -DskipTests; mvn test -Dtest=PayTest",
        ),
        (
            "git commit -m a",
            HOOK,
            "git commit -am b",
            "git commit -m a --no-verify; HUSKY=0 git commit; git push; vitest",
        ),
        ("pytest", PYTEST, "pytest --lf; pytest -ktotal; pytest --color no", "pytest -kpay; pytest --setup-only"),
        ("jest", "", "jest --onlyFailures", "jest --testPathPattern=pay; npm test -- --testPathPattern=pay"),
        ("./gradlew test", GRADLE, "sh gradlew test --tests com.shop.CartTest.total", "./gradlew build -xtest"),
        ("./gradlew spotlessCheck", "", "./gradlew spotlessApply", "./gradlew test"),
        (
            "dotnet test",
            DOTNET,
            "dotnet test Shop.sln; dotnet test src/Shop.csproj; dotnet test --filter FullyQualifiedName~CartTests",
            "dotnet test Pay.csproj; dotnet test --filter Category=Unit;"
            "dotnet test --filter 'FullyQualifiedName!~CartTests'",
        ),
        ("phpunit", PHPUNIT, "php -d memory_limit=-1 bin/phpunit tests/CartTest.php", "phpunit tests/PayTest.php"),
        ("rails test", MINITEST, "rails test test/models; rails test -n test_total", "rails test test/jobs"),
        (
            "python -m unittest",
            UNITTEST,
            "pytest; python -m unittest tests/test_cart.py; python tests/test_cart.py",
            "python -m unittest tests.test_pay; python tests/test_pay.py",
        ),
        ("swift test", SWIFT, "swift test --filter CartTests/testTotal", "swift test --filter Pay; swift test -l"),
        ("xcodebuild test", "", "xcodebuild clean test", "xcodebuild test -only-testing:Shop/PayTests"),
        ("mix test", EXUNIT, "mix test test/cart_test.exs:4; mix test --failed", "mix test test/pay_test.exs"),
        ("flutter test", DART, "flutter test test/cart_test.dart", "flutter test test/pay_test.dart"),
        ("./gradlew ktlintCheck", "", "./gradlew ktlintFormat", "./gradlew spotlessApply"),
        ("mvn verify", "[ERROR] Re-run Maven using the -X switch", "mvn test; mvn install", "mvn compile"),
        ("make", MAKE, "make test; make check", "make lint; npm test"),
        # Only one module or environment failed
        ("./gradlew test", IN_APP, "./gradlew :app:test", "./gradlew :lib:test; ./gradlew :app:test --tests Pay"),
        ("./gradlew test", IN_TWO, "./gradlew :app:test :lib:test", "./gradlew :app:test; ./gradlew :app:jar :lib:jar"),
        ("mvn test", IN_MODULE, "mvn test -pl app", "mvn test -pl lib; mvn compile -pl app"),
        ("tox", TOX, "tox -e py312; tox -e py311,py312", "tox -e py311; tox -e py312 -- tests/test_pay.py"),
        # One package, chosen in different ways
        ("cd apps/web && pnpm test", "", "pnpm --filter @shop/web test", "pnpm --filter @shop/api test"),
        ("pnpm --filter web test", "", "cd apps/web && pnpm test; pnpm -r test", "cd apps/api && pnpm test"),
        ("cargo test -p api", "", "cargo test --manifest-path api/Cargo.toml", "cargo test -pweb"),
        # Tools that only read alike
        ("phpstan analyse", "", "phpstan", "psalm"),
        ("npm publish", "", "pnpm publish", "docker push shop; gh release create v1"),
        ("terraform apply", "", "tofu apply", "pulumi up"),
        ("git push", "! [rejected] main -> main", "git push -u origin fix; git push --no-verify", "git push --dry-run"),
    ],
)
def test_what_puts_a_failure_right(failed, output, fixes, others):
    failure = run(failed, output, 1)
    assert failure.outcome == "failed"
    assert [one for one in fixes.split(";") if not covers(run(one), failure)] == []
    assert [one for one in others.split(";") if covers(run(one), failure)] == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("mypy scr", "mypy: can't read file 'scr': No such file or directory"),
        ("ruff check scr", "scr:1:1: E902 No such file or directory (os error 2)\nFound 1 error."),
        ("eslint scr", 'Oops! Something went wrong! :(\nNo files matching the pattern "scr" were found.'),
        ("phpunit tests/Crat.php", 'Test file "tests/Crat.php" not found'),
        ("./gradlew test --tests Crat", "> No tests found for given includes: [Crat]\nBUILD FAILED in 1s"),
        ("mvn test --fast", "Unable to parse command line options: Unrecognized option: --fast"),
        ("dotnet test --fast", "MSBUILD : error MSB1001: Unknown switch."),
        ("mix test test/crat.exs", 'Paths given to "mix test" did not match any directory/file: test/crat.exs'),
        ("composer test", 'Command "test" is not defined.'),
        ("docker compose exec web pytest", 'service "web" is not running'),
        ("go test", "/bin/bash: line 1: go: command not found"),
    ],
)
def test_a_mistyped_check_never_started(command, output):
    assert run(command, output, 1).never_started


def test_a_run_whose_outcome_is_unknown_puts_nothing_right():
    assert not covers(run("pytest | head -1", "collected 13 items"), run("pytest", PYTEST, 1))


def test_failed_tests_may_pass_one_run_at_a_time():
    failure = run("pytest", "FAILED a.py::test_one\nFAILED b.py::test_two\n2 failed in 0.1s", 1)
    left = left_after(run("pytest a.py"), failure)
    assert left.failed_tests == ("b.py::test_two",)
    assert left_after(run("pytest b.py"), left) is None


def test_failed_modules_may_pass_one_run_at_a_time():
    left = left_after(run("./gradlew :app:test"), run("./gradlew test", IN_TWO, 1))
    assert covers(run("./gradlew :lib:test"), left)


def test_a_cut_output_may_have_lost_other_failed_modules():
    assert covers(run("./gradlew :app:test"), run("./gradlew test 2>&1 | tail -3", IN_APP))
    assert not covers(run("./gradlew :app:test"), run("./gradlew test 2>&1 | tail -2", IN_APP.partition("\n")[2]))


def test_a_part_with_as_many_failures_as_the_whole_is_where_they_are():
    whole = run("bun test", "40 pass\n1 fail", 1)
    assert covers(run("bun test cart"), left_after(run("bun test cart", "3 pass\n1 fail", 1), whole))
    assert not covers(run("bun test cart"), left_after(run("bun test cart", "2 pass\n2 fail", 1), whole))


def test_a_failed_run_can_show_that_a_test_has_passed():
    later = run("go test ./...", f"ok  \texample.org/shop/cart\t0.004s\n{GO_E2E}", 1)
    assert left_after(later, run("go test ./cart", GO, 1)) is None


def test_a_commit_that_its_hook_lets_through_puts_the_hooks_checks_right():
    tests, _ = read_checks("git commit -m a", HOOK, 1)
    assert covers(run("git commit -m a"), tests)
    assert covers(run("npx vitest run"), tests)
    assert not covers(run("git commit -n -m a"), tests)

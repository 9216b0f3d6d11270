import pytest

from followspot.tools.shell import without_setup


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ('cd "/long path/app" && pytest -q | tail', "pytest -q | tail"),
        ("#!/bin/bash\nset -euo pipefail\n# build it\nmake all\nmake test", "make all\nmake test"),
        ("cd app 2>/dev/null || exit 1; export A='x; y' && \\\n  CI=1 npm test", "npm test"),
        ('tmp=$(mktemp -d)\necho "=== run ===" && sleep 2 && curl -s localhost', "curl -s localhost"),
        ("source .venv/bin/activate && mypy", "mypy"),
        ("Set-Location C:\\app; dotnet test", "dotnet test"),
        ("cd app && echo done > status.txt && make", "echo done > status.txt && make"),
        ("cd app && echo 1 | bc", "echo 1 | bc"),
        ('cd app; out=$(pytest); echo "$out"', 'out=$(pytest); echo "$out"'),
        ("git status && cd app", "git status && cd app"),
        ("cd app && echo ready", "cd app && echo ready"),
        ("", ""),
    ],
)
def test_a_line_is_shown_from_its_first_command_that_does_work(line, work):
    assert without_setup(line) == work

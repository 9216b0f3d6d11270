"""Every runner in the table, against a passing and a failing output.

`outputs/recorded.txt` was printed by the tools themselves, with folders renamed and no colours. `outputs/written.txt`
was written by us, for tools that were not at hand. Each output follows a line `=== runner | outcome | command`.
"""

import re
from pathlib import Path

import pytest

from followspot.fold.verdict.checks import read_checks
from followspot.fold.verdict.checks.catalog import runners

_CASE = re.compile(r"^=== (\S+) \| (passed|failed) \| (.+)\n((?:(?!=== \S+ \| ).*\n)*)", re.MULTILINE)
CASES = [
    pytest.param(*case, id=f"{case[2]} {case[1]}")
    for file in sorted((Path(__file__).parent / "outputs").iterdir())
    for case in _CASE.findall(file.read_text(encoding="utf-8"))
]


def outcome_of(line, output):
    outcomes = {run.outcome for run in read_checks(line, output, 0)}
    return next(one for one in ("failed", "unknown", "passed") if one in outcomes)


def test_every_runner_has_a_passing_and_a_failing_output():
    assert {case.values[:2] for case in CASES} == {(name, end) for name in runners() for end in ("passed", "failed")}


@pytest.mark.parametrize(("runner", "outcome", "command", "output"), CASES)
def test_the_output_tells_the_outcome_and_no_part_of_it_tells_the_opposite(runner, outcome, command, output):
    assert outcome_of(f"{command} 2>&1 | cat", output) == outcome
    if outcome == "failed":
        assert read_checks(f"{command} 2>&1 | cat", output, 0)[-1].evidence
    lines = output.splitlines(keepends=True)
    for count in range(1, min(len(lines), 12) + 1):
        for cut, left in (("head", lines[:count]), ("tail", lines[-count:])):
            assert outcome_of(f"{command} 2>&1 | {cut} -{count}", "".join(left)) in (outcome, "unknown"), (cut, count)
    for word in ("pass", "fail", "error", "ok", "test"):
        left = "".join(line for line in lines if word in line.lower())
        assert outcome_of(f"{command} 2>&1 | grep -i {word} | cat", left) in (outcome, "unknown"), word

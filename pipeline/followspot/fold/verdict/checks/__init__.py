"""Reads the checks on a command line and how each ended. It keeps no state. See docs/checks.md.

`calls` recognises the checks, `pipes` and `layout` find their output, `output` and `attribution` read it, `judging` and
`reading` decide the outcomes, and `records` writes them down. `coverage` compares two runs.
"""

from followspot.fold.runs import CheckSettings, Run, Scope
from followspot.fold.verdict.checks.coverage import covers, left_after
from followspot.fold.verdict.checks.output import error_line, kinds_passed_in
from followspot.fold.verdict.checks.reading import overrides_safeguards, read_checks, stashed_after

__all__ = [
    "CheckSettings",
    "Run",
    "Scope",
    "covers",
    "error_line",
    "kinds_passed_in",
    "left_after",
    "overrides_safeguards",
    "read_checks",
    "stashed_after",
]

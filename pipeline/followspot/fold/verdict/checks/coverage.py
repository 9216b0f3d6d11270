"""Decides whether a pass puts a failure right."""

from followspot.fold.runs import Run


def covers(passed: Run, failed: Run) -> bool:
    """Whether a later run puts a failed one right."""
    if passed.outcome != "passed" or passed.stashed or passed.kind != failed.kind:
        return False
    if passed.skips_hooks and failed.by_hook:
        return False
    if failed.never_started:
        return True
    return passed.name == failed.name and (not passed.scope.is_partial or passed.scope == failed.scope)

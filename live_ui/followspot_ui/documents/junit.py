"""Sessions as JUnit XML: a suite for each, with a test case for each check's last run and for each claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from followspot.util.text import inert
from followspot_ui.documents import summary as words
from followspot_ui.documents.summary import Summary

_Result = Literal["failure", "skipped", "passed"]


class _Case(NamedTuple):
    group: str
    name: str
    result: _Result
    message: str


def as_junit(summaries: Sequence[Summary]) -> str:
    suites = [(summary, list(_cases(summary))) for summary in summaries]
    root = Element("testsuites", _totals([case for _, cases in suites for case in cases]), name="followspot")
    for summary, cases in suites:
        suite = SubElement(root, "testsuite", _totals(cases), name=inert(words.name_of(summary.row)))
        for case in cases:
            element = SubElement(suite, "testcase", classname=case.group, name=inert(case.name))
            if case.result != "passed":
                SubElement(element, case.result, message=inert(case.message)).text = inert(case.message)
        doubts = (f"This session {doubt}." for doubt in words.doubts(summary.row))
        SubElement(suite, "system-out").text = "\n".join([words.headline(summary.row), *doubts])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _cases(summary: Summary) -> Iterator[_Case]:
    """Yields the test cases. Only what still stands fails, and what neither passed nor stands is skipped."""
    verdict = summary.verdict
    for run in verdict.standing:
        yield _Case(run.kind, words.title_of(run), "failure", words.evidence_of(run) or "failed")
    for run in words.other_checks(verdict):
        outcome = words.outcome_of(run, verdict)
        yield _Case(run.kind, words.title_of(run), "passed" if outcome == "passed" else "skipped", outcome)
    for claim in verdict.claims:
        is_false = claim.support == "contradicted" and summary.row.contradicted
        result: _Result = "failure" if is_false else "passed" if claim.support == "backed" else "skipped"
        yield _Case("claim", claim.text, result, words.support_of(claim))


def _totals(cases: list[_Case]) -> dict[str, str]:
    results = Counter(case.result for case in cases)
    totals = {"tests": len(cases), "failures": results["failure"], "errors": 0, "skipped": results["skipped"]}
    return {name: str(total) for name, total in totals.items()}

"""One step of a file's history: what an operation is compared with, and what it leaves behind."""

from msgspec import Struct

from followspot.events import FileReport
from followspot.fold.entries import Baseline, Comparison
from followspot.fold.files import diff
from followspot.fold.files.changes import Delete, Edit, Fragment, MoveAway, Write
from followspot.fold.files.reads import Excerpt
from followspot.rows import Basis
from followspot.util.text import split_lines, with_lf


class Effect(Struct, frozen=True):
    """The result of applying one operation to a file's baseline."""

    comparison: Comparison | None
    baseline: Baseline | None
    """The baseline afterwards, if the action succeeded."""
    creates: bool = False
    """Nothing shows that the file was there before."""


def after_read(baseline: Baseline | None, excerpt: Excerpt | None) -> Baseline | None:
    if excerpt is None or excerpt.start_line != 1 or (excerpt.partial and baseline and not baseline.partial):
        return baseline
    return Baseline(excerpt.text, "read", excerpt.partial)


def effect_of(change: Write | Edit | Delete | MoveAway, baseline: Baseline | None, report: FileReport | None) -> Effect:
    reported = with_lf(report.before) if report and report.before is not None and report.existed is not False else None
    match change:
        case Write():
            existed = change.existed or (report is not None and report.existed is True)
            return _write(change, baseline, reported, existed)
        case Edit():
            return _edit(change, baseline, reported)
        case Delete():
            return _delete(change, baseline, reported)
        case MoveAway():
            return Effect(None, None)


def _whole_files(basis: Basis, before: str | None, after: str, partial: bool = False) -> Comparison:
    added, removed, approximate = diff.count(split_lines(before or ""), split_lines(after))
    return Comparison(basis, added, removed, partial, approximate, before)


def _write(write: Write, baseline: Baseline | None, reported: str | None, existed: bool) -> Effect:
    written = Baseline(with_lf(write.text), "written")
    if baseline is not None:
        return Effect(_whole_files(baseline.basis, baseline.text, write.text, baseline.partial), written)
    if reported is not None:
        return Effect(_whole_files("reported", reported, write.text), written)
    return Effect(_whole_files("patch" if write.by_patch else "unseen", None, write.text), written, not existed)


def _edit(edit: Edit, baseline: Baseline | None, reported: str | None) -> Effect:
    tallies = [diff.count(*piece.sides()) for piece in edit.pieces]
    comparison = Comparison(
        "patch" if edit.by_patch else "fragment",
        added=sum(tally.added for tally in tallies),
        removed=sum(tally.removed for tally in tallies),
        approximate=any(tally.approximate for tally in tallies),
        line=_line_of(edit, reported or (baseline.text if baseline else "")),
    )
    if baseline is not None:
        text, found = edit.applied(baseline.text)
        if found:
            baseline = Baseline(text, "written", baseline.partial)
    elif edit.fills_from_nothing and not reported:
        baseline = Baseline(edit.applied("")[0], "written")
    return Effect(comparison, baseline)


def _line_of(edit: Edit, text: str) -> int | None:
    match edit.pieces:
        case [Fragment(old=old)] if old and (at := text.find(with_lf(old))) >= 0:
            return text.count("\n", 0, at) + 1
    return None


def _delete(delete: Delete, baseline: Baseline | None, reported: str | None) -> Effect:
    stated = delete.text if delete.text is not None else reported
    if stated is None and baseline is not None:
        return Effect(_whole_files("patch", baseline.text, "", baseline.partial), None)
    return Effect(_whole_files("patch", stated, ""), None)

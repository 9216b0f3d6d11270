"""One step of a file's history: what an operation is compared with, and what it leaves behind."""

from collections.abc import Sequence

from msgspec import Struct

from followspot.events import FileReport
from followspot.fold.entries import Baseline, Comparison
from followspot.fold.files import diff
from followspot.fold.files.changes import Delete, Edit, Fragment, Hunk, MoveAway, Write
from followspot.fold.files.patch import parse_hunks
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
            was_gone = report is not None and report.existed is False
            return _write(change, None if was_gone else baseline, reported, existed)
        case Edit():
            if baseline is not None and reported is not None:
                baseline = Baseline(reported, baseline.basis)
            return _edit(change, baseline, reported, report)
        case Delete():
            return _delete(change, baseline, reported)
        case MoveAway():
            return Effect(None, None)


def pieces_of(edit: Edit, report: FileReport | None) -> Sequence[Fragment | Hunk]:
    """An edit's pieces. A call that replaces every occurrence shows one, so the hunks that the agent reports win."""
    hunks = parse_hunks(report.hunks) if edit.replaces_all and report and report.hunks else None
    return hunks or edit.pieces


def _whole_files(basis: Basis, before: str | None, after: str, partial: bool = False) -> Comparison:
    added, removed, approximate = diff.count(split_lines(before or ""), split_lines(after))
    return Comparison(basis, added, removed, partial, approximate, before)


def _write(write: Write, baseline: Baseline | None, reported: str | None, existed: bool) -> Effect:
    written = Baseline(with_lf(write.text), "written")
    if baseline is not None and (reported is None or split_lines(reported) == split_lines(baseline.text)):
        partial = baseline.partial and reported is None
        return Effect(_whole_files(baseline.basis, baseline.text, write.text, partial), written)
    if reported is not None:
        return Effect(_whole_files("reported", reported, write.text), written)
    return Effect(_whole_files("patch" if write.by_patch else "unseen", None, write.text), written, not existed)


def _edit(edit: Edit, baseline: Baseline | None, reported: str | None, report: FileReport | None) -> Effect:
    known = reported or (baseline.text if baseline else "")
    if edit.recurs_in(known) and (reported or not (report and report.hunks)):
        basis: Basis = baseline.basis if baseline and not reported else "reported"
        comparison = _whole_files(basis, known, edit.applied(known)[0])
    else:
        pieces = pieces_of(edit, report)
        tallies = [diff.count(*piece.sides()) for piece in pieces]
        comparison = Comparison(
            "patch" if edit.by_patch else "fragment" if pieces is edit.pieces else "reported",
            added=sum(tally.added for tally in tallies),
            removed=sum(tally.removed for tally in tallies),
            approximate=any(tally.approximate for tally in tallies),
            line=_line_of(edit, known),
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

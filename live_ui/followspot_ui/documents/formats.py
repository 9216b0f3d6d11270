"""The formats of `report --format` and of the export route."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from followspot.masking import Masker
from followspot_ui.documents.html.document import as_html
from followspot_ui.documents.junit import as_junit
from followspot_ui.documents.markdown import as_markdown
from followspot_ui.documents.patch import as_patch
from followspot_ui.documents.summary import Summary, summary_of
from followspot_ui.documents.whole import WholeSession


class Format(NamedTuple):
    write: Callable[[Sequence[WholeSession], Masker], str]
    extension: str
    media_type: str


def _summaries(sessions: Sequence[WholeSession], masker: Masker) -> list[Summary]:
    return [masker.for_rows.value(summary_of(session)) for session in sessions]


FORMATS = {
    "markdown": Format(lambda sessions, masker: as_markdown(_summaries(sessions, masker)), "md", "text/markdown"),
    "html": Format(lambda sessions, masker: as_html([one.masked(masker) for one in sessions]), "html", "text/html"),
    "junit": Format(lambda sessions, masker: as_junit(_summaries(sessions, masker)), "xml", "application/xml"),
    # With a secret masked, it would not apply.
    "diff": Format(lambda sessions, _: as_patch(sessions), "diff", "text/x-diff"),
}

"""The formats of `report --format` and of the export route."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from followspot_ui.documents.patch import as_patch
from followspot_ui.documents.whole import WholeSession


class Format(NamedTuple):
    write: Callable[[Sequence[WholeSession]], str]
    extension: str
    media_type: str


FORMATS = {
    "diff": Format(as_patch, "diff", "text/x-diff"),
}

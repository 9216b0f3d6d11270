"""The status of the followed files, as /api/v1/status, `doctor` and the page show it."""

from msgspec import Struct

from followspot import limits


class Skip(Struct, frozen=True):
    """A line or a file that was skipped."""

    file: str
    line: int
    """0 where the whole file could not be read."""
    reason: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: skipped: {self.reason}"


class RootStatus(Struct):
    """A followed file or folder."""

    path: str
    agent: str | None
    exists: bool
    files: int
    """The recordings in it that are followed."""
    polled: bool
    """The system would not report its changes, so they are looked for."""


class ImportProgress(Struct, frozen=True):
    """How much of the followed files' history has been read, by this run and earlier ones."""

    files_done: int = 0
    files_total: int = 0
    bytes_done: int = 0
    bytes_total: int = 0

    def __str__(self) -> str:
        done, total = self.bytes_done / limits.MIB, self.bytes_total / limits.MIB
        return f"{self.files_done:,} of {self.files_total:,} files, {done:,.0f} of {total:,.0f} MiB"


class SourcesStatus(Struct):
    """All that a process follows. The counts of skipped and unknown records run from its start."""

    roots: list[RootStatus]
    importing: int
    """Files whose history is still to be read."""
    skipped: int
    unknown: int
    latest_skips: list[Skip]
    imported: ImportProgress = ImportProgress()

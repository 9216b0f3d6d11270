"""What the tailer knows of one file."""

from dataclasses import dataclass
from pathlib import Path

from followspot.sources.discovery import Root
from followspot.sources.reader import JSON_SUFFIXES, Bookmark, Stamp


@dataclass(slots=True, eq=False)
class FollowedFile:
    path: Path
    root: Root
    stamp: Stamp
    """As last seen."""
    bookmark: Bookmark
    history_until: float
    """Until it has been read to its end once: events from before this time are history."""
    under_way: bool = False
    """From its first step until it has been read to its end, it stays with the lane that took it."""
    changed_meanwhile: bool = False
    fault: str | None = None

    @property
    def unread(self) -> int:
        return max(self.stamp.size - self.bookmark.position, 0)

    @property
    def is_json(self) -> bool:
        return self.path.suffix in JSON_SUFFIXES

    @property
    def is_active(self) -> bool:
        return self.stamp.is_recent

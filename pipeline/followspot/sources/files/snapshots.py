"""Saved parser state of large files, so that an append to one that has gone cold costs no second reading.

That state can hold the file's text, so `--redact` turns it off.
"""

import logging
import pickle
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import followspot
from followspot.sources.files.file_reader import FileReader
from followspot.sources.parsing.recording import printable

logger = logging.getLogger(__name__)


class Snapshots:
    """A cache of pickled readers in a private folder. Only the code that wrote a snapshot reads it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._code = folder, _code_digest()

    def load(self, path: Path) -> FileReader | None:
        with suppress(Exception), self._file_for(path).open("rb") as file:  # without it, the file is read again
            if file.read(len(self._code)) == self._code and isinstance(reader := pickle.load(file), FileReader):
                return reader
        return None

    def save(self, path: Path, reader: FileReader) -> None:
        draft = self._file_for(path).with_suffix(".draft")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            draft.write_bytes(self._code + pickle.dumps(reader))
            draft.replace(self._file_for(path))
        except Exception as error:
            logger.debug("cannot save a snapshot of %s: %r", path, error)

    def remove(self, path: Path | str) -> None:
        with suppress(OSError):
            self._file_for(path).unlink()

    def _file_for(self, path: Path | str) -> Path:
        return self._folder / blake2b(printable(path).encode(), digest_size=12).hexdigest()


def _code_digest() -> bytes:
    """A hash that changes with any module of the package, since an adapter's state has no stable format."""
    stats = (module.stat() for module in sorted(Path(followspot.__file__).parent.rglob("*.py")))
    return blake2b(repr([(stat.st_size, stat.st_mtime_ns) for stat in stats]).encode(), digest_size=16).digest()

"""Logging to standard error: a line a record, as text or as JSON."""

import logging
from datetime import UTC, datetime

import msgspec

from followspot.util.text import inert
from followspot_cli.config.settings import Settings


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        lines = [f"{self.formatTime(record, '%H:%M:%S')} {level}{record.getMessage()}"]
        if record.exc_info:
            lines += (f"  {line}" for line in self.formatException(record.exc_info).split("\n"))
        return "\n".join(map(inert, lines))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": inert(record.getMessage()),
        }
        if record.exc_info:
            fields["exception"] = inert(self.formatException(record.exc_info))
        return msgspec.json.encode(fields).decode()


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if settings.log_format == "json" else _Text())
    # Libraries stay at "warning": below it they log addresses, and those can hold secrets.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _level(settings)), force=True)
    for package in ("followspot", "followspot_ui", "followspot_cli"):
        logging.getLogger(package).setLevel(_level(settings))


def _level(settings: Settings) -> int:
    return logging.getLevelNamesMapping()[settings.log_level.upper()]

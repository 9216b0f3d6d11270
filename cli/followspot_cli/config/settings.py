"""Every setting, once. Each is a flag, a FOLLOWSPOT_* variable and a key of the TOML file."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from msgspec import Meta, Struct, field

from followspot.alerts.settings import AlertSettings
from followspot.ask.settings import AskSettings
from followspot.fold.alerting.rules import NotifyOn, Rules
from followspot.fold.runs import CheckSettings
from followspot.fold.settings import FoldSettings
from followspot.pricing import Rates
from followspot.store.retention import Keep

DEFAULT_PORT = 7768

_HISTORY_DAYS_WITHOUT_ARCHIVE = 7
_KEEP_DAYS_WITHOUT_ARCHIVE = 30
_Sasl = Literal["none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


def expanded(path: str) -> Path:
    """A path as a person gave it. Unlike `Path.expanduser`, it leaves an unknown ~user as it is."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def _about(description: str, metavar: str | None = None, *, secret: bool = False, **bounds: Any) -> Meta:
    """Describes a setting. A secret has no flag, since anyone on a machine can read a process's arguments."""
    return Meta(description=description, extra={"metavar": metavar, "secret": secret}, **bounds)


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    host: Annotated[str, _about("The address to listen on.", "ADDRESS")] = "127.0.0.1"
    port: Annotated[int, _about("The port to listen on; 0 takes a free one.", "PORT", ge=0, le=65535)] = DEFAULT_PORT
    data_dir: Annotated[str, _about("The folder for tokens, the archive and followspot's own Redis.", "PATH")] = ""
    no_open: Annotated[bool, _about("Do not open the page in a browser.")] = False

    watch: Annotated[list[str], _about("A file or folder of recordings to follow. Repeatable.", "PATH")] = []
    no_discover: Annotated[bool, _about("Do not look for agents' folders.")] = False
    history_days: Annotated[
        Annotated[float, Meta(ge=0)] | None,
        _about("Import only the discovered files that changed this recently.", "DAYS"),
    ] = None
    keep_days: Annotated[
        Annotated[float, Meta(gt=0)] | None, _about("Delete sessions that have been idle this long.", "DAYS")
    ] = None
    keep_mb: Annotated[float, _about("Past this size, the oldest idle sessions leave Redis.", "MIB", gt=0)] = 1024
    archive: Annotated[
        str, _about("Where sessions are kept: a SQLite file, a postgresql:// address, or none.", "URL")
    ] = ""
    archive_mb: Annotated[
        Annotated[float, Meta(gt=0)] | None, _about("Past this size, delete the oldest archived sessions.", "MIB")
    ] = None
    redact: Annotated[bool, _about("Mask secrets before anything is stored or shipped.")] = False
    secret_pattern: Annotated[list[str], _about("A regular expression for more secrets. Repeatable.", "REGEX")] = []

    notify: Annotated[list[str], _about("Send alerts to this webhook or Apprise address. Repeatable.", "URL")] = []
    notify_on: Annotated[NotifyOn, _about("Which alerts are sent. `verdict` is the quiet choice.")] = "red"
    rules: Rules = field(default_factory=Rules)
    checks: CheckSettings = field(default_factory=CheckSettings)
    alerts: AlertSettings = field(default_factory=AlertSettings)
    prices: dict[str, Rates] = {}

    model_url: Annotated[str, _about("An OpenAI-compatible server, which turns Ask on.", "URL")] = ""
    model: Annotated[str, _about("The model that answers questions.", "NAME")] = ""
    model_key: Annotated[str, _about("The key for that server.", secret=True)] = ""
    ask: AskSettings = field(default_factory=AskSettings)

    public_url: Annotated[str, _about("The address that people use, path prefix included.", "URL")] = ""
    allow_host: Annotated[list[str], _about("Another name of this server, or *. Repeatable.", "NAME")] = []
    allow_origin: Annotated[list[str], _about("Another site whose pages may use the API. Repeatable.", "URL")] = []
    token: Annotated[str, _about("The token that may do everything.", secret=True)] = ""
    ingest_token: Annotated[str, _about("The token that may only send events.", secret=True)] = ""
    view_token: Annotated[str, _about("The token that may only view.", secret=True)] = ""

    redis: Annotated[str, _about("Use this Redis, and start none.", "URL")] = ""
    fsync: Annotated[Literal["everysec", "always"], _about("When followspot's own Redis syncs its disk.")] = "everysec"
    max_backlog: Annotated[int, _about("Answer 503 while this many records wait.", "RECORDS", ge=1)] = 100_000

    kafka: Annotated[str, _about("Keep the log in Kafka: kafka://HOST:PORT, with commas between several.", "URL")] = ""
    topic: Annotated[str, _about("The log's topic. It is created if it is missing.", "NAME")] = "followspot"
    events_topic: Annotated[str, _about("Also take events that programs produce to this topic.", "NAME")] = ""
    kafka_partitions: Annotated[int, _about("Partitions of a topic that followspot creates.", "N", ge=1)] = 12
    kafka_replicas: Annotated[int, _about("Its replicas; 0 takes up to three.", "N", ge=0)] = 0
    kafka_tls: Annotated[bool, _about("Reach the brokers over TLS.")] = False
    kafka_ca_file: Annotated[str, _about("The authority that signed the brokers' certificates.", "FILE")] = ""
    kafka_cert_file: Annotated[str, _about("A client certificate for the brokers.", "FILE")] = ""
    kafka_key_file: Annotated[str, _about("That certificate's key.", "FILE")] = ""
    kafka_sasl: Annotated[_Sasl, _about("How to sign in; the password is FOLLOWSPOT_KAFKA_PASSWORD.")] = "none"
    kafka_username: Annotated[str, _about("The user for SASL.", "NAME")] = ""
    kafka_password: Annotated[str, _about("The password for SASL.", secret=True)] = ""

    log_level: Annotated[Literal["debug", "info", "warning", "error"], _about("What to log.")] = "info"
    log_format: Annotated[Literal["text", "json"], _about("How to log.")] = "text"

    @property
    def fold(self) -> FoldSettings:
        return FoldSettings(rules=self.rules, notify_on=self.notify_on, checks=self.checks, prices=self.prices)

    @property
    def keep(self) -> Keep:
        usual_days = None if self.archive_address else _KEEP_DAYS_WITHOUT_ARCHIVE
        return Keep(self.keep_days or usual_days, self.keep_mb, self.archive_mb)

    @property
    def days_to_import(self) -> float | None:
        """How many days to import: by default, as many as sessions are kept. None is all history."""
        if self.history_days is not None:
            return self.history_days
        return self.keep_days if self.archive_address else _HISTORY_DAYS_WITHOUT_ARCHIVE

    @property
    def archive_address(self) -> str | None:
        """A URL or the path of a file. None if there is no archive."""
        if self.archive.lower() == "none":
            return None
        if "://" in self.archive:
            return self.archive
        return str(expanded(self.archive) if self.archive else self.data_path / "archive.db")

    @property
    def data_path(self) -> Path:
        return expanded(self.data_dir) if self.data_dir else platformdirs.user_data_path("followspot")

    @property
    def cache_path(self) -> Path:
        return platformdirs.user_cache_path("followspot")

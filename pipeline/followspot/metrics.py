"""Every Prometheus metric, in one place. docs/operating.md lists them."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

EVENTS_ACCEPTED = Counter("followspot_events_accepted", "Events appended to the log")
EVENTS_REJECTED = Counter("followspot_events_rejected", "Lines and records refused as unusable")
EVENTS_FOLDED = Counter("followspot_events_folded", "Events committed to the state")
COST = Counter("followspot_cost_usd", "What the replies that were folded live cost, in dollars")
RECORDS_SET_ASIDE = Counter("followspot_records_set_aside", "Records of the log that could not be used")
REQUESTS_DEFERRED = Counter("followspot_requests_deferred", "Requests answered with 503")
BACKLOG = Gauge("followspot_backlog_records", "Records in the log that no worker has committed")
LAG = Histogram("followspot_lag_seconds", "From the arrival of a batch's first record to its commit", buckets=_SECONDS)
COMMIT_TIME = Histogram("followspot_commit_seconds", "Time to fold and commit one batch", buckets=_SECONDS)
COMMITS_FENCED = Counter("followspot_commits_fenced", "Commits refused because the partition's cursor had moved")
PARTITIONS = Gauge("followspot_partitions_assigned", "Partitions of the log that this worker folds")
SESSIONS_SWEPT = Counter("followspot_sessions_swept", "Sessions removed by retention", ["reason"])
STORED_BYTES = Gauge("followspot_stored_bytes", "Memory that the sessions take in Redis, as retention last measured it")
ARCHIVE_FAILING = Gauge("followspot_archive_failing", "1 while this worker cannot write to the archive")
VIEWERS = Gauge("followspot_viewers", "Open live feeds")
VIEWERS_DROPPED = Counter("followspot_viewers_dropped", "Live feeds closed because the viewer had stopped reading")
NOTICES = Counter("followspot_notices", "Attempts to deliver a notice", ["destination", "outcome"])
NOTICES_WAITING = Gauge("followspot_notices_waiting", "Notices in an outbox", ["destination"])

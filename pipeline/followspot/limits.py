"""The limits of the wire format."""

MIB = 1024 * 1024

EVENT_BYTES = 32 * MIB
REQUEST_BYTES = 64 * MIB
REQUEST_LINES = 2_000_000  # more than the smallest events can fill a request with
NESTING = 200
ID_LENGTH = 256
LARGEST_COUNT = 2**48

EVENT_TOO_LARGE = f"an event is at most {EVENT_BYTES // MIB} MiB"
TOO_MANY_LINES = f"a request is at most {REQUEST_LINES:,} lines"

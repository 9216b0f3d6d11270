"""The limits of the wire format."""

MIB = 1024 * 1024

EVENT_BYTES = 32 * MIB
REQUEST_BYTES = 64 * MIB
REQUEST_LINES = 2_000_000  # more than the smallest events can fill a request with
NESTING = 200
VALUES = 1_000_000
BYTES_PER_FURTHER_VALUE = 16
"""A parsed value takes tens of bytes, however short its text. Real records have far fewer than this allows."""
ID_LENGTH = 256
LARGEST_COUNT = 2**48
LAST_TIME = 253_370_764_800
"""The start of the year 9999. A later time may have no date in some time zones."""

EVENT_TOO_LARGE = f"an event is at most {EVENT_BYTES // MIB} MiB"
TOO_MANY_LINES = f"a request is at most {REQUEST_LINES:,} lines"
TOO_MANY_VALUES = f"too many JSON values: past {VALUES:,}, there may be one for each {BYTES_PER_FURTHER_VALUE} bytes"

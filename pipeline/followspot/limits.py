"""The limits of the wire format."""

MIB = 1024 * 1024

EVENT_BYTES = 32 * MIB
REQUEST_BYTES = 64 * MIB
NESTING = 200
ID_LENGTH = 256

EVENT_TOO_LARGE = f"an event is at most {EVENT_BYTES // MIB} MiB"

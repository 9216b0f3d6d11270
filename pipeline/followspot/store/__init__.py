"""The live state in Redis: how it is committed, read and bounded."""

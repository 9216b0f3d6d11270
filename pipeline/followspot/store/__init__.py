"""Rows are committed to Redis and read from it. docs/storage.md describes the keys."""

"""The archive: every session on disk, in SQLite or PostgreSQL. Redis holds only those that are live."""

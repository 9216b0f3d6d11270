"""The indexes that each commit keeps across all sessions."""

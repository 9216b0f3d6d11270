"""What is derived from a session's state for display."""

"""Questions about sessions: read-only tools, and a model that uses them. See docs/ask.md."""

"""followspot and agentsview, one after the other, on the same transcripts and at their default settings."""

"""Alert storage and delivery. Notices are queued with the commit, in outboxes, and sent at least once."""

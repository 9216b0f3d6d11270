"""The event log, which keeps events in order until the fold has committed them: a Redis stream, or Kafka."""

"""Events are kept in order until the fold has committed them: in a Redis stream, or in Kafka."""

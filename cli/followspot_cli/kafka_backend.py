"""Opens the log in Kafka."""

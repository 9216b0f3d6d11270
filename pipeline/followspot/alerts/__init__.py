"""Alerts leave: they are stored with the commit, wait in an outbox for each destination, and are sent at least once."""

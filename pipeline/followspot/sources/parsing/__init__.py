"""Turns bytes into records, and records into events."""

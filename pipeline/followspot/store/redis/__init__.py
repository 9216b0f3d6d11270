"""Reaches a Redis, or installs and runs one."""

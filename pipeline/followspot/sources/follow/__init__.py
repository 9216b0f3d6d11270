"""Follows files as they grow."""

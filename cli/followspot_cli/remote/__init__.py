"""Reaches a running server."""

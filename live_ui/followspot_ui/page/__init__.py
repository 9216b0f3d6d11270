"""Serves the page and its files."""

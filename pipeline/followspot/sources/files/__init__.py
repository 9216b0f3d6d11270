"""Finds and reads files and databases."""

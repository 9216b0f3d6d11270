"""Formats that many agents share."""

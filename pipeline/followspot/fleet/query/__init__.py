"""Answers the fleet's queries, once or live."""

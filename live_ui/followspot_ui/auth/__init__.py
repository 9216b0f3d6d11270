"""Decides who may make a request."""

"""Bytes arrive: from requests, from pipes, and from the files and databases that agents write."""

"""All sessions at once: the indexes that are committed with them, and the lists that are read from those."""

"""Scripted agents and the small project that they work on. Their words are scripted; their results are real."""

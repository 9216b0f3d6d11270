"""Judges an agent's work: checks, standing failures and claims."""

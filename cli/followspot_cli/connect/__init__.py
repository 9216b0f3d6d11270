"""Installs and removes the hook or plugin of an agent."""

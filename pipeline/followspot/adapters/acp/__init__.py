"""The Agent Client Protocol, which editors speak to agents."""

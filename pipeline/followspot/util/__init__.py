"""General helpers that know nothing of agents."""

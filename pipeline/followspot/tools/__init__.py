"""Knowledge of agents' tools and command lines, shared by the adapters and the fold."""

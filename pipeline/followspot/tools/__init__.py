"""What the adapters and the fold both know of agents' tools."""

"""Ways to try the rules and the destinations before relying on them."""

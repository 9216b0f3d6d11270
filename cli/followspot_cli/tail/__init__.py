"""Follow, in a terminal."""
